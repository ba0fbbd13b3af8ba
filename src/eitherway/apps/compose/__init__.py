"""Generative UI that retrieves first: from a corpus where it can, and from a model where it must.

Bad input raises `eitherway.plugin.Problem`. A model's failure is a label, and never an exception.
"""

from eitherway.apps.compose._api import generate, refine, render_html, search, validate
from eitherway.apps.compose._engines.synthesis import PRE_SEARCH_LIMIT
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD

__all__ = [
    "PRE_SEARCH_LIMIT",
    "STRONG_MATCH_THRESHOLD",
    "generate",
    "refine",
    "render_html",
    "search",
    "validate",
]
