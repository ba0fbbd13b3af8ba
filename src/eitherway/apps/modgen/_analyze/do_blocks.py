"""Finds the DDL in PostgreSQL's `DO` blocks, which migrations use to be safe to run twice."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from eitherway.apps.modgen._analyze.statements import statements
from eitherway.apps.modgen._analyze.syntax import pattern, unquoted

DO = pattern(r"DO\b\s*(?:LANGUAGE plpgsql\s*)?(\$\w*\$)(.*)\1(?:\s*LANGUAGE '?plpgsql'?)?")

_CONTROL = pattern(
    r"(?:(?P<end>END(?: IF| LOOP)?)\b|BEGIN\b|(?P<loop>(?:(?:FOR|FOREACH|WHILE)\b.*?\b)?LOOP)\b"
    r"|IF\b(?P<test>(?:'[^']*'|[^'])*?)\bTHEN\b|(?P<otherwise>ELSE\b|ELSIF\b.*?\bTHEN\b)"
    r"|(?P<handler>(?:EXCEPTION )?WHEN\b.*?\bTHEN)\b)\s*"
)
_ASKS_THE_CATALOG = pattern(r"\b(pg_\w+|information_schema|to_reg\w+)\b")
_CHANGES_THE_SCHEMA = pattern(r"(CREATE|ALTER|DROP|COMMENT|EXECUTE|CALL)\b")
_LITERAL = pattern(r"EXECUTE (?:('(?:[^']|'')*')|(\$\w*\$)(.*)\2)")


class Step(NamedTuple):
    text: str
    is_procedural: bool
    """Whether it runs, or what it says, depends on more than what the schema already has."""


def steps_in(body: str) -> Iterator[Step]:
    depends: list[bool] = []  # For each open IF, BEGIN or LOOP.
    for statement in statements(io.StringIO(body), "postgres"):
        text = statement.text
        while found := _CONTROL.match(text):
            if found["end"]:
                del depends[-1:]
            elif found["otherwise"] or found["handler"]:
                depends[-1:] = [True]
            else:
                test = found["test"]
                depends.append(bool(found["loop"] or (test and not _ASKS_THE_CATALOG.search(test))))
            text = text[found.end() :]
        if literal := _LITERAL.fullmatch(text):
            text = (unquoted(literal[1]) if literal[1] else literal[3]).strip().rstrip(";")
        if verb := _CHANGES_THE_SCHEMA.match(text):
            yield Step(text, any(depends) or verb[1].upper() in ("EXECUTE", "CALL"))
