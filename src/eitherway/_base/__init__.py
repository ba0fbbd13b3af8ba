"""What every layer stands on: labels, settings, threads and plain data."""
