"""Gets an answer from beyond the rule: the learner, the cache, and models within a budget."""
