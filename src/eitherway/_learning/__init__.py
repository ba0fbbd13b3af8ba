"""The learner: a classifier that is fitted to logged answers, and the thread that refits it.

Only `learner`, `logged_answers` and `training_data` may be imported without the extra `learn`.
"""
