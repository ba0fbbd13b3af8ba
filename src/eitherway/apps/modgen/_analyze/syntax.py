"""Just enough SQL syntax to cut a statement into pieces that sqlglot can parse."""

import re

from eitherway.apps.modgen._analyze.schema import Dialect

IDENTIFIER = r"""(?:"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|'(?:[^']|'')*'|[\w$]+)"""
NAME = rf"{IDENTIFIER}(?:\s*\.\s*{IDENTIFIER})*"

_DEFAULT_NAMESPACES = ("public", "main")
_TOKEN = re.compile(rf"{IDENTIFIER}|.", re.DOTALL)


def pattern(source: str) -> re.Pattern[str]:
    """Compiles a case-insensitive regex in which a space matches any whitespace."""
    return re.compile(source.replace(" ", r"\s+"), re.IGNORECASE | re.DOTALL)


def unquoted(text: str) -> str:
    if len(text) > 1 and text[0] in "\"`'" and text[-1] == text[0]:
        return text[1:-1].replace(text[0] * 2, text[0])
    return text[1:-1] if text[:1] == "[" and text[-1:] == "]" else text


def identifier(text: str, dialect: Dialect) -> str:
    """Unquotes an identifier. PostgreSQL lower-cases unquoted ones."""
    return text.lower() if dialect == "postgres" and text[:1] != '"' else unquoted(text)


def qualified(name: str, dialect: Dialect) -> tuple[str | None, str]:
    """Splits a name into its schema (None for the default one) and its last part."""
    *outer, last = (identifier(part, dialect) for part in re.findall(IDENTIFIER, name))
    is_default = not outer or outer[-1] in _DEFAULT_NAMESPACES or dialect == "mysql"
    return None if is_default else outer[-1], last


def full_name(name: str, dialect: Dialect) -> str:
    return ".".join(filter(None, qualified(name, dialect)))


def last_part(text: str) -> str:
    """Returns a name's last part: `Mood` for `public."Mood"`. Other text is left as it is."""
    return unquoted(re.findall(IDENTIFIER, text)[-1]) if re.fullmatch(NAME, text.strip()) else text


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    items, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "," and not depth:
            items.append(text[start : token.start()])
            start = token.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip()]


def bracketed(text: str) -> tuple[str, str]:
    """Returns the text inside the leading brackets, and the text after them."""
    depth = 0
    for token in _TOKEN.finditer(text := text.lstrip()):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            if token[0] == ")":
                return text[1 : token.start()], text[token.end() :]
            break
    raise ValueError("The brackets do not match.")


def names_in(text: str, dialect: Dialect) -> list[str]:
    """Returns a key's column names without lengths or ordering, or none if any is an expression."""
    column = re.compile(rf"({IDENTIFIER})(?:\(\d+\))?(?:\s+[\w\"]+)*")
    matches = [column.fullmatch(item) for item in split_list(text)]
    return [identifier(match[1], dialect) for match in matches if match] if all(matches) else []
