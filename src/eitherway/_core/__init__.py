"""A call, from the rule to its outcome. Start reading at `flow.decide`."""
