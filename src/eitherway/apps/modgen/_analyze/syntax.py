"""Just enough SQL syntax to cut a statement into pieces that sqlglot can parse."""

import logging
import re

import sqlglot
from sqlglot import exp

from eitherway.apps.modgen._analyze.schema import Dialect

IDENTIFIER = r"""(?:"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|'(?:[^']|'')*'|[\w$]+)"""
NAME = rf"{IDENTIFIER}(?:\s*\.\s*{IDENTIFIER})*"

_DEFAULT_NAMESPACES = ("public", "main", "dbo")
_TOKEN = re.compile(rf"{IDENTIFIER}|.", re.DOTALL)

# We report what sqlglot cannot parse ourselves.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def parse(text: str, dialect: Dialect) -> exp.Expr | None:
    """Returns the syntax tree, or None if sqlglot does not understand all of the text."""
    try:
        tree = sqlglot.parse_one(text, read=sqlglot_name(dialect))
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    return None if tree.find(exp.Command) else tree


def sqlglot_name(dialect: Dialect) -> str:
    return "tsql" if dialect == "sqlserver" else dialect


def name_of(node: exp.Expr, dialect: Dialect) -> str:
    """Returns the name in a node, as `identifier` does for text."""
    found = node.find(exp.Identifier)
    return node.name.lower() if dialect == "postgres" and found and not found.quoted else node.name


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
