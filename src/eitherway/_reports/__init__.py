"""All that is computed from the log for people: who answered, at what cost, and who was right."""
