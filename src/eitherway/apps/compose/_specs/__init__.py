"""Chunks that take parameters: code builds each from a short spec."""
