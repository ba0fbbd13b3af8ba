"""Tokenizing, stemming, and the word classes of `english.toml`."""

import re
import threading
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

ENGLISH = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))

_stemmer, _stemmer_lock = EnglishStemmer(), threading.Lock()
_NOT_STEMMED = frozenset(ENGLISH["not_stemmed"].split())


def tokens(text: str) -> list[str]:
    """Splits text into lower-case words without accents, and clause-separating punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = re.sub(r"\b(?:can'?t|cannot|(?:do|does|did|is|has|have)nt)\b|n't\b", " not", plain)
    plain = re.sub(r"'(?:s|re|ve|ll|d|m)\b", "", plain).replace("e-mail", "email")
    plain = re.sub(r"\bw\b/?", "with ", plain.replace("w/o", "without"))
    return re.findall(r"[^\W_]+|[,;:.!?()+&/]|(?<= )[-\u2013\u2014](?= )", plain)


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    if word in _NOT_STEMMED:
        return word
    word = ENGLISH["aliases"].get(word, word)
    if word.endswith("able") and len(word) > 7:  # Sortable, which the stemmer leaves whole.
        word = word.removesuffix("able")
    with _stemmer_lock:  # The stemmer is stateful, so it is not thread-safe.
        return str(_stemmer.stemWord(word))


def stems(text: str) -> list[str]:
    return [stem(token) for token in tokens(text) if token.isalnum()]


def singular(word: str) -> str:
    """Only drops a plural's ending. A stem would go too far: a rate is no rating."""
    return re.sub(r"(?<=\w[^su])s$", "", re.sub(r"(?<=\w\w\w)(?<!mov|ook)ies$", "y", word))


def _word_class(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in stems(ENGLISH[name]))


STOP_WORDS = _word_class("stop")
FILLER = _word_class("filler", "users", "roles")
AMBIGUOUS_FILLER = _word_class("ambiguous_filler")
SCREEN_WORDS = _word_class("screens")
ANY_SUBJECT = STOP_WORDS.union(stems(ENGLISH["grammar"]["holders"]), map(stem, ENGLISH["layouts"]))
"""These do not say what a screen is of: "one of those pages", "a form"."""
ROLES = _word_class("roles")
OWNERS = _word_class("owners", "users", "roles")
CONTROLS = _word_class("controls")
WIDGETS = _word_class("widgets")
_UNDRAWABLE = _word_class("undrawable")


def is_drawable(words: Sequence[str]) -> bool:
    """Whether the basic catalog can draw what these stems name."""
    is_graphic = not {"3d", "webgl", "qr"}.isdisjoint(words) and "printer" not in words
    return not is_graphic and _UNDRAWABLE.isdisjoint(words[-1:])
