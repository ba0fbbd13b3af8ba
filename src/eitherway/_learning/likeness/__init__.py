"""How alike two calls are, argument by argument."""
