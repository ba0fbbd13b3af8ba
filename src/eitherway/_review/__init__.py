"""Choosing the calls that a person should label, and saying what their labels have bought."""
