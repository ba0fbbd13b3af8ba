"""The engines. Each is a decision, and registers itself when it is imported here."""

from eitherway.apps.compose._engines import chunk_zettel, free_form, zettel

__all__ = ["chunk_zettel", "free_form", "zettel"]
