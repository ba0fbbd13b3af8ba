"""Turns what a person types into a search box into SQL on a record's input and tags.

There is no index. One would slow every write or lag behind the log, and would keep words that an
older release's `forget` cannot reach. A scan reads a million short records within a second.
"""

import re
from collections.abc import Iterator

from eitherway._base.jsonable import encode, sanitize
from eitherway._store.db.sql import Sql

Condition = tuple[str, ...]
"""SQL, followed by its parameters."""

# A pasted message is told apart by far fewer, and SQLite limits the size of a query.
_MAX_TERMS, _MAX_TERM_LENGTH = 30, 200
_SEARCHED = "(coalesce(input, '') || coalesce(tags, ''))"
_TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')
_PUNCTUATION = "\"'\u2018\u2019“”.,;:!?()"
_APOSTROPHES = "'\u2019"  # A phone types the second.
_NOT_A_DIGIT = "[^0-9]"


def as_id(typed: str) -> str | None:
    """Return the record id that was typed, or None if the text does not look like one."""
    text = typed.strip().lower()
    return text if re.fullmatch("[0-9a-f]{32}", text) else None


def terms(typed: str) -> list[str]:
    """Split a search into its words and quoted phrases, longest first since those are rarest."""
    found = (
        phrase or word.strip(_PUNCTUATION) or word
        for phrase, word in _TERM.findall(sanitize(typed))
    )
    unique = dict.fromkeys(term[:_MAX_TERM_LENGTH] for term in found)
    return sorted(unique, key=len, reverse=True)[:_MAX_TERMS]


def conditions(sql: Sql, typed: str) -> Iterator[Condition]:
    """Yield a condition for each term: that the input or the tags contain the term."""
    for term in terms(typed):
        text = encode(term).decode()[1:-1]  # Escaped as in the stored JSON.
        found = _contains(sql, _SEARCHED, text)
        key, _, value = text.partition("=")
        if key and value:  # A tag, as the list of calls shows it.
            ends = (f'"{value}"', f"{value},", f"{value}}}")
            forms = (_contains(sql, "tags", f'"{key}":{end}') for end in ends)
            # Testing for the value first spares most rows the other four tests.
            found = _joined("AND", _contains(sql, _SEARCHED, value), _joined("OR", found, *forms))
        yield found


def _joined(operator: str, *parts: Condition) -> Condition:
    parameters = (parameter for _, *some in parts for parameter in some)
    return f"({f' {operator} '.join(part[0] for part in parts)})", *parameters


def _contains(sql: Sql, column: str, text: str) -> Condition:
    """Match text in any case, and a number only as a whole, so that 42 does not find 1423.

    That takes a pattern, which is slow. So LIKE first rules out nearly every row.
    """
    is_sqlite = sql.driver.dialect == "sqlite"
    has_case = text.lower() != text.upper()
    folded = f'lower({column} COLLATE "C")' if has_case and not is_sqlite else column
    likes = ((f"{folded} LIKE ? ESCAPE '!'", _like(piece)) for piece in _pieces(text))
    before, after = (_NOT_A_DIGIT if end.isdigit() else "" for end in (text[0], text[-1]))
    pattern = before + "".join(_in_pattern(letter, is_sqlite) for letter in text) + after
    exact = (f"{column} GLOB ?", f"*{pattern}*") if is_sqlite else (f"{column} ~ ?", pattern)
    return _joined("AND", _joined("OR", *likes), exact)


def _pieces(text: str) -> list[str]:
    """Return texts of which a match contains at least one, give or take the case of ASCII."""
    if text.isascii() or text.lower() == text.upper():
        return [text]
    # Past its first letter, a word is nearly always in small letters or in capitals.
    tail = max(re.split(r"[\s-]", text), key=len)[1:]
    return sorted({_lower_ascii(piece) for piece in (tail, tail.lower(), tail.upper())})


def _like(text: str) -> str:
    escaped = re.sub("[%_!]", r"!\g<0>", _lower_ascii(text))
    return f"%{re.sub(f'[{_APOSTROPHES}]', '_', escaped)}%"


def _lower_ascii(text: str) -> str:
    return text.encode().lower().decode()


def _spellings(letter: str) -> str:
    if letter in _APOSTROPHES:
        return _APOSTROPHES
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    return "".join(sorted(case for case in cases if len(case) == 1))


def _in_pattern(letter: str, is_glob: bool) -> str:
    """Write one letter for SQLite's GLOB or for PostgreSQL's regular expressions."""
    if len(spellings := _spellings(letter)) > 1 or (is_glob and letter in "*?["):
        return f"[{spellings}]"
    return letter if is_glob else re.escape(letter)
