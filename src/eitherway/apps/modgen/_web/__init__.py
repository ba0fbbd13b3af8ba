"""The Module page."""
