"""Changes to a screen that need no model: typed ones, and those read from plain words."""
