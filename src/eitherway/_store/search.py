"""Turns what a person types into a search box into SQL on a record's input and tags.

There is no index. One would slow every write or lag behind the log, and would keep words that an
older release's `forget` cannot reach. A scan reads a million short records in about a second.
"""

import re
from collections.abc import Iterator

from eitherway._base.jsonable import encode, sanitize
from eitherway._store.db.sql import Sql

Condition = tuple[str, ...]
"""SQL, followed by its parameters."""

# A pasted message is told apart by far fewer, and SQLite limits the size of a query.
_MAX_TERMS, _MAX_TERM_LENGTH = 30, 200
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
    is_sqlite = sql.driver.dialect == "sqlite"
    # PostgreSQL folds the case of one text sooner than of two, and SQLite is slow to join them.
    searched = ("input", "tags") if is_sqlite else ("coalesce(input, '') || coalesce(tags, '')",)

    def contains(text: str, columns: tuple[str, ...] = searched) -> Condition:
        return _joined("OR", *(_contains(column, text, is_sqlite) for column in columns))

    for term in terms(typed):
        text = encode(term).decode()[1:-1]  # Escaped as in the stored JSON.
        key, _, value = text.partition("=")
        if key and value:  # A tag, as the list of calls shows it.
            ends = (f'"{value}"', f"{value},", f"{value}}}")
            as_tag = (contains(f'"{key}":{end}', ("tags",)) for end in ends)
            # Testing for the value first spares most rows the other tests.
            yield _joined("AND", contains(value), _joined("OR", contains(text), *as_tag))
        else:
            yield contains(text)


def _joined(operator: str, *parts: Condition) -> Condition:
    parameters = (parameter for _, *some in parts for parameter in some)
    return f"({f' {operator} '.join(part[0] for part in parts)})", *parameters


def _contains(column: str, text: str, is_sqlite: bool) -> Condition:
    """Match text in any case, and a number only as a whole, so that 42 does not find 1423.

    That takes a pattern, which is slow. So a plain search first rules out nearly every row.
    """
    before, after = (_NOT_A_DIGIT if end.isdigit() else "" for end in (text[0], text[-1]))
    pattern = before + "".join(_in_pattern(letter, is_sqlite) for letter in text) + after
    if is_sqlite:  # A % or _ in the text only lets more rows through to the pattern.
        plain = [(f"{column} LIKE ?", f"%{piece}%") for piece in _pieces(text)]
        exact = f"{column} GLOB ?", f"*{pattern}*"
    else:
        folded = f'lower(({column}) COLLATE "C")' if re.search("[a-zA-Z]", text) else column
        plain = [(f"strpos({folded}, ?) > 0", piece) for piece in _pieces(text)]
        exact = f"({column}) ~ ?", pattern
    # With AND, PostgreSQL would try the pattern first, since it takes that for the cheaper test.
    test, *pieces = _joined("OR", *plain)
    return f"CASE WHEN {test} THEN {exact[0]} ELSE FALSE END", *pieces, exact[1]


def _pieces(text: str) -> list[str]:
    """Return texts of which a match contains at least one, once its ASCII is in small letters."""
    word = max(re.split(rf"[-\s{_APOSTROPHES}]", text), key=len)
    if word.isascii():
        return [word.lower()]
    # Past its first letter, a word is nearly always in small letters or in capitals.
    tail = word if word.lower() == word.upper() else word[1:]
    return sorted({_lower_ascii(piece) for piece in (tail, tail.lower(), tail.upper())})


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
