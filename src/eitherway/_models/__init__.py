"""Asking models: one file a provider, over shared schemas, parsing, retries and breakers."""
