"""Retrieval, by words alone."""
