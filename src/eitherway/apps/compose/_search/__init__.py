"""Keyword search over the corpus."""
