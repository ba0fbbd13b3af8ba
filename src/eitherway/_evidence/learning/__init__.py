"""The learner: a classifier fitted to logged answers.

Only `examples`, `offline` and `progress` may be imported without the extra `learn`.
"""
