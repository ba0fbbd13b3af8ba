"""Weekly briefs: pure functions from sets to facts, and from facts to words."""
