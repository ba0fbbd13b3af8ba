"""Standings, thresholds, intervals and sampling, as pure functions."""
