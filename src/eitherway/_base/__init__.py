"""What every layer stands on: labels, settings, threads, waiting and JSON."""
