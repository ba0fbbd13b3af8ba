"""Reads files as people save them: their text, their tables, their dates and their numbers."""
