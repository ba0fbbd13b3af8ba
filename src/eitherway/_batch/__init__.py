"""Rows in, results out: what `run`, `label`, `trial` and `replay` share."""
