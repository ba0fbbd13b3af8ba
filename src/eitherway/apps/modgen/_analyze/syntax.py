"""The little SQL syntax that it takes to cut a statement into pieces that sqlglot can read."""

import re

from eitherway.apps.modgen._analyze.schema import Dialect

IDENTIFIER = r"""(?:"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|'(?:[^']|'')*'|[\w$]+)"""
NAME = rf"{IDENTIFIER}(?:\s*\.\s*{IDENTIFIER})*"

_OWN_NAMESPACES = ("public", "main")
_PIECE = re.compile(rf"{IDENTIFIER}|.", re.DOTALL)


def pattern(source: str) -> re.Pattern[str]:
    """For SQL, where case does not matter and a space is any space."""
    return re.compile(source.replace(" ", r"\s+"), re.IGNORECASE | re.DOTALL)


def unquoted(text: str) -> str:
    if len(text) > 1 and text[0] in "\"`'" and text[-1] == text[0]:
        return text[1:-1].replace(text[0] * 2, text[0])
    return text[1:-1] if text[:1] == "[" and text[-1:] == "]" else text


def identifier(text: str, dialect: Dialect) -> str:
    """PostgreSQL folds a name that is not quoted."""
    return text.lower() if dialect == "postgres" and text[:1] != '"' else unquoted(text)


def qualified(name: str, dialect: Dialect) -> tuple[str | None, str]:
    """Its schema, unless that is the default one, and its own name."""
    *outer, own = (identifier(part, dialect) for part in re.findall(IDENTIFIER, name))
    is_default = not outer or outer[-1] in _OWN_NAMESPACES or dialect == "mysql"
    return None if is_default else outer[-1], own


def full_name(name: str, dialect: Dialect) -> str:
    return ".".join(filter(None, qualified(name, dialect)))


def last_name(text: str) -> str:
    """`public."Mood"` is `Mood`. Several words stay as they are."""
    return unquoted(re.findall(IDENTIFIER, text)[-1]) if re.fullmatch(NAME, text.strip()) else text


def split_list(text: str) -> list[str]:
    """At the commas that are outside brackets and quotes."""
    items, depth, start = [], 0, 0
    for piece in _PIECE.finditer(text):
        depth += (piece[0] == "(") - (piece[0] == ")")
        if piece[0] == "," and not depth:
            items.append(text[start : piece.start()])
            start = piece.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip()]


def bracketed(text: str) -> tuple[str, str]:
    """What is inside the bracket that the text begins with, and what follows it."""
    depth = 0
    for piece in _PIECE.finditer(text := text.lstrip()):
        depth += (piece[0] == "(") - (piece[0] == ")")
        if not depth:
            if piece[0] == ")":
                return text[1 : piece.start()], text[piece.end() :]
            break
    raise ValueError("Its brackets do not match.")


def names_in(text: str, dialect: Dialect) -> list[str]:
    """The columns of a key, less any length or order. Empty if one is an expression."""
    found = [
        re.fullmatch(rf"({IDENTIFIER})(?:\(\d+\))?(?:\s+[\w\"]+)*", item)
        for item in split_list(text)
    ]
    return [identifier(one[1], dialect) for one in found if one] if all(found) else []
