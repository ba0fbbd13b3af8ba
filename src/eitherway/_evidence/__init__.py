"""What the log shows: who answered, at what cost, and who was right."""
