"""What every layer stands on: vocabulary, settings, threads, waiting and JSON."""
