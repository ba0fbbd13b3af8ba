"""Reads the exports of training apps."""
