"""Finds words whatever their case and accents, with patterns that all three databases take."""

import string
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

import sqlalchemy as sa

from eitherway.apps.modgen._module import Field

_MAX_WORDS, _MAX_WORD_CHARS = 12, 100
_NUMERALS = ("integer", "decimal", "float", "date", "time", "datetime")
_ACCENTS = "[\u0300-\u036f]*"  # For text that was stored decomposed.


def words_in(text: str) -> list[str]:
    words = unicodedata.normalize("NFC", text.replace("\0", " ")).split()[:_MAX_WORDS]
    return [word[:_MAX_WORD_CHARS] for word in words]


def may_hold(field: Field, word: str) -> bool:
    if field.is_secret or field.type.kind in ("binary", "boolean"):
        return False
    return field.type.kind not in _NUMERALS or not any(map(str.isalpha, word))


def holds(
    column: sa.ColumnClause[Any], field: Field, word: str, dialect: str
) -> sa.ColumnElement[bool]:
    """LIKE is many times faster than a pattern, so that is kept for text beyond ASCII."""
    text = sa.type_coerce(column, sa.String) if dialect == "sqlite" else sa.cast(column, sa.String)
    plain = "".join(map(_plain, word))
    is_folded = dialect == "sqlite" or not any(map(str.isalpha, plain))
    bytewise = text.collate("C") if dialect == "postgresql" else text  # It folds case much faster.
    like = (text.contains if is_folded else bytewise.icontains)(plain, autoescape=True)
    if field.type.kind in _NUMERALS or not any(map(str.isalpha, word)):
        return like if word == plain else sa.or_(like, text.contains(word, autoescape=True))
    as_bytes = sa.func.length(sa.cast(column, sa.LargeBinary))
    size = as_bytes if dialect == "sqlite" else sa.func.octet_length(text)
    pattern = _ACCENTS.join(map(_any_form_of, word))
    return sa.or_(like, sa.and_(size > sa.func.char_length(text), text.regexp_match(pattern)))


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
