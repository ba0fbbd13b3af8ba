"""Generative UI that searches a corpus first, and asks a model only when nothing matches.

Bad input raises `eitherway.plugin.Problem`. A model's failure shows in `strategy`, never raised.
"""

from eitherway.apps.compose._api import generate, keep, render_html, search, validate
from eitherway.apps.compose._engines.candidates import PRE_SEARCH_LIMIT
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD
from eitherway.apps.compose._serving import edit, refine, undo

__all__ = [
    "PRE_SEARCH_LIMIT",
    "STRONG_MATCH_THRESHOLD",
    "edit",
    "generate",
    "keep",
    "refine",
    "render_html",
    "search",
    "undo",
    "validate",
]
