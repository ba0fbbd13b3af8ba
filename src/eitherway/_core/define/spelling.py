"""Writes code as text the way that a given Python would, whichever Python is running.

Fingerprints hash the text of `ast.unparse` and `repr`. That text varies between Pythons in two
ways: how an f-string is quoted, and which characters are too new to be printed as they are.
"""

import ast
import copy
import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from eitherway._core.define.new_characters import unicode_versions


class Dialect(NamedTuple):
    unicode: float
    has_free_fields: bool = False
    """Whether an f-string's fields may hold any quote or backslash (PEP 701)."""
    escaped_in_specs: str = ""
    avoids_fields_quotes: bool = False
    """Whether an f-string still prefers a quote that its fields do not use."""


_SPECIAL = "\\'\"\n"
DIALECTS = (
    Dialect(14.0),  # Python 3.11. New evidence is stored in this one, on every Python.
    Dialect(15.0, True),  # 3.12.0
    Dialect(15.0, True, "\n"),  # 3.12.1
    Dialect(15.0, True, _SPECIAL),  # 3.12.3
    Dialect(15.0, True, _SPECIAL, True),  # Later releases of 3.12
    Dialect(15.1, True, _SPECIAL),  # 3.13.0
    Dialect(15.1, True, _SPECIAL, True),  # Later releases of 3.13
    Dialect(16.0, True, _SPECIAL, True),  # 3.14
)

_QUOTES = ("'", '"', '"""', "'''")
# An escaped backslash is matched too, so that the text after it is not taken for an escape.
_CHARACTER = re.compile(r"\\\\|\\u[0-9a-f]{4}|\\U[0-9a-f]{8}|[^\x00-\u07ff]")


def respell_characters(text: str, dialect: Dialect) -> str:
    """Escape or unescape the newer characters in a text that `repr` wrote."""

    def respell(match: re.Match[str]) -> str:
        found = match[0]
        if found == "\\\\":
            return found
        character = found if len(found) == 1 else chr(int(found[2:], 16))
        if not (version := unicode_versions().get(ord(character))):
            return found
        return character if version <= dialect.unicode else ascii(character)[1:-1]

    return _CHARACTER.sub(respell, text)


class Source:
    """A syntax tree's text, with numbered gaps for the parts that each dialect fills in."""

    def __init__(self, node: ast.AST, *, in_old_field: bool = False) -> None:
        self._in_old_field = in_old_field
        """Before PEP 701, the strings in an f-string's field had to avoid backslashes."""
        self._gaps: list[ast.JoinedStr | ast.Constant] = []
        self._text = ast.unparse(self._with_gaps(node))

    def spelt(self, dialect: Dialect) -> str:
        text = respell_characters(self._text, dialect)
        return re.sub("\0(\\d+)\0", lambda gap: self._fill(self._gaps[int(gap[1])], dialect), text)

    def _with_gaps(self, node: Any) -> Any:
        if isinstance(node, list):
            return [*map(self._with_gaps, node)]
        if not isinstance(node, ast.AST) or type(node).__name__ == "TemplateStr":
            return node
        is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if isinstance(node, ast.JoinedStr) or (is_string and self._in_old_field):
            self._gaps.append(node)  # type: ignore[arg-type]
            return ast.Name(f"\0{len(self._gaps) - 1}\0")
        clone = copy.copy(node)
        for name, child in ast.iter_fields(node):
            setattr(clone, name, self._with_gaps(child))
        return clone

    def _fill(self, node: ast.JoinedStr | ast.Constant, dialect: Dialect) -> str:
        if isinstance(node, ast.Constant):
            prefix, text = node.kind or "", str(node.value)
        elif self._in_old_field:
            prefix, text = "f", "".join(text for text, _ in _pieces(node, dialect))
        else:
            return f"f{_quote_pieces(_pieces(node, dialect), dialect)}"
        body, (quote, *_) = _escape(text, _QUOTES, dialect, keep="\n\t")
        return f"{prefix}{quote}{body}{quote}"


def _pieces(node: ast.AST, dialect: Dialect, escaped: str = "") -> list[tuple[str, bool]]:
    """An f-string's literal texts and fields in order, each with whether it is a field."""
    pieces: list[tuple[str, bool]] = []
    for part in getattr(node, "values", [node]):
        if isinstance(part, ast.FormattedValue):
            pieces.append((_field(part, dialect), True))
            continue
        escapes = {ord(c): "\\n" if c == "\n" else f"\\{c}" for c in escaped}
        text = part.value.replace("{", "{{").replace("}", "}}").translate(escapes)
        if pieces and not pieces[-1][1]:  # Only some Pythons' parsers join adjacent texts.
            text = pieces.pop()[0] + text
        pieces.append((text, False))
    return pieces


def _field(field: ast.FormattedValue, dialect: Dialect) -> str:
    text = _operand(field.value, not dialect.has_free_fields).spelt(dialect)
    text = text.removesuffix(" if _ else _")
    if text.startswith("{"):
        text = f" {text}"
    if field.conversion != -1:
        text += f"!{chr(field.conversion)}"
    if field.format_spec:
        spec = _pieces(field.format_spec, dialect, dialect.escaped_in_specs)
        text += ":" + "".join(piece for piece, _ in spec)
    return f"{{{text}}}"


@functools.lru_cache(maxsize=256)
def _operand(value: ast.expr, in_old_field: bool) -> Source:
    """`VALUE if _ else _`, in which a value gets the same brackets as it does in a field."""
    return Source(ast.IfExp(ast.Name("_"), value, ast.Name("_")), in_old_field=in_old_field)


def _quote_pieces(pieces: list[tuple[str, bool]], dialect: Dialect) -> str:
    """Narrow the choice of quotes piece by piece, and use the best one that is left."""
    quotes: Sequence[str] = _QUOTES
    body = ""
    for text, is_field in pieces:
        if is_field and dialect.has_free_fields:
            written, left = text, [q for q in quotes if len(q) == 3 or "\n" not in text] or quotes
            if dialect.avoids_fields_quotes:
                left = [quote for quote in left if quote not in text] or left
        else:
            written, left = _escape(text, quotes, dialect, keep="\n\t" if is_field else "")
        if left[0] not in quotes:
            return _quote_with_backslashes(pieces, dialect)
        body, quotes = body + written, left
    return f"{quotes[0]}{body}{quotes[0]}"


def _quote_with_backslashes(pieces: list[tuple[str, bool]], dialect: Dialect) -> str:
    # A leading double quote makes `repr` escape the single ones.
    body = "".join(
        text if is_field and dialect.has_free_fields else _repr(f'"{text}', dialect)[2:-1]
        for text, is_field in pieces
    )
    return f"'''{body}'''"


def _escape(
    text: str, quotes: Sequence[str], dialect: Dialect, *, keep: str
) -> tuple[str, Sequence[str]]:
    """Return a string's body, and the quotes that can enclose it, the best first."""
    body = respell_characters("".join(c if c in keep else repr(c)[1:-1] for c in text), dialect)
    usable = [q for q in quotes if q not in body and (len(q) == 3 or "\n" not in body)]
    if not usable:
        written = _repr(text, dialect)
        return written[1:-1], [next((q for q in quotes if written[0] in q), written[0])]
    usable.sort(key=lambda quote: body.endswith(quote[0]))
    if body.endswith(usable[0][0]):  # It would run into the closing quotes.
        body = f"{body[:-1]}\\{body[-1]}"
    return body, usable


def _repr(text: str, dialect: Dialect) -> str:
    return respell_characters(repr(text), dialect)
