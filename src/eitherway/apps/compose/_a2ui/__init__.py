"""A2UI surfaces: their messages, their validation and their HTML."""
