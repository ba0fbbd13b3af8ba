"""Reads a request: its words, and the parts that it spells out. English only."""
