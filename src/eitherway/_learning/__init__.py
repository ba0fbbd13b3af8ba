"""The learner: a classifier that is fitted to logged answers, and the thread that refits it."""
