"""Chunks and compositions: their format, and how they become a surface."""
