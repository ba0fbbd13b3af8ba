"""`learn=`: a learner for each decision, which refits itself in the background.

Only `guessing`, `learners` and `checking` may be imported without the extra `learn`.
"""
