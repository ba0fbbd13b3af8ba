"""A call, from the rule to its outcome."""
