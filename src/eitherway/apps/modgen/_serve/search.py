"""Finds words whatever their case and accents, with patterns that all three databases take."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import sqlalchemy as sa

_MAX_WORDS, _MAX_WORD_CHARS = 12, 100
_ACCENTS = "[\u0300-\u036f]*"  # For text that was stored decomposed.


def patterns(text: str) -> list[str]:
    words = unicodedata.normalize("NFC", text.replace("\0", " ")).split()[:_MAX_WORDS]
    return [_ACCENTS.join(map(_any_form_of, word[:_MAX_WORD_CHARS])) for word in words]


def holds(columns: Iterable[sa.ColumnClause[Any]], pattern: str) -> sa.ColumnElement[bool]:
    """The columns are joined, since SQLite calls Python for each match."""
    texts = [sa.func.coalesce(sa.cast(column, sa.String), "") for column in columns]
    if not texts:
        return sa.false()
    joined: sa.ColumnElement[str] = texts[0]
    for text in texts[1:]:
        joined = joined.concat(" ").concat(text)
    return sa.Grouping(joined).regexp_match(pattern)


def _any_form_of(letter: str) -> str:
    if letter in string.punctuation:
        return f"\\{letter}"
    forms = _forms().get(_plain(letter), "")
    return f"[{forms}]" if len(forms) > 1 else letter


def _plain(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()


@cache
def _forms() -> dict[str, str]:
    forms: dict[str, str] = defaultdict(str)
    for letter in filter(str.isalpha, map(chr, range(0x2000))):
        forms[_plain(letter)] += letter
    return forms
