"""What `run` is made of: the decision, its rows in, and its results out."""
