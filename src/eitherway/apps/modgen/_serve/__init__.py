"""Runs a `module.json` as screens."""
