"""Writes the decision that a file of past answers implies, as Python."""

import keyword
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from eitherway._base.answer_codec import Schema
from eitherway._batch.estimate.columns import moments
from eitherway._learning.fields import Limits

NAME = "decide"

_WIDTH, _DEFAULT_LIMIT = 96, 0.05
_TYPES = {bool: "bool", int: "int", float: "float", str: "str", dict: "dict", list: "list"}


def code(schema: Schema, inputs: Mapping[str, Sequence[Any]], limits: Limits) -> str:
    """Every name and value from the file is either cleaned or quoted, so none can become code."""
    classes: list[str] = []
    answer = _annotation(schema, "Answer", classes)
    taken: set[str] = set()
    arguments = [f"{_identifier(n, taken)}: {_type_of(values)}" for n, values in inputs.items()]
    options = ['prompt="Choose the answer that fits best."', 'learn="both"', 'fallback="learner"']
    if limits.max_disagreement != _DEFAULT_LIMIT:
        options.append(f"max_disagreement={limits.max_disagreement!r}")
    if max_missed := dict(limits.named) or limits.max_missed:
        options.append(f"max_missed={max_missed!r}")
    body = "\n\n\n".join(
        [
            *(classes if answer == "Answer" else [f"Answer = {answer}"]),
            "# Put in the prompt that gave the past answers.\n"
            f"{_bracketed('@ew.decision(', options, ')')}\n"
            f"{_bracketed(f'def {NAME}(', arguments, ') -> Answer | None:')}\n"
            "    return None  # No rule yet.\n",
        ]
    )
    imports = [
        *["from datetime import datetime"] * any(": datetime" in one for one in arguments),
        *["from typing import Literal"] * ("Literal[" in body),
        "import eitherway as ew",
        *["from pydantic import BaseModel, Field"] * bool(classes),
    ]
    return "\n".join(imports) + f"\n\n{body}"


def _annotation(schema: Schema, name: str, classes: list[str]) -> str:
    if "items" in schema:
        return f"set[{_annotation(schema['items'], name, classes)}]"
    if "enum" in schema:
        if {*map(repr, schema["enum"])} == {"False", "True"}:
            return "bool"
        return _bracketed("Literal[", [*map(_literal, schema["enum"])], "]")
    lines, taken = [f"class {name}(BaseModel):"], set[str]()
    for key, part in schema["properties"].items():
        field = _identifier(key, taken).lstrip("_") or "field"
        field = field if field.isidentifier() and not keyword.iskeyword(field) else f"f_{field}"
        kind = _annotation(part, name + field.title().replace("_", ""), classes)
        alias = "" if field == key else f" = Field(alias={_literal(key)})"
        lines.append(f"{field}: {kind}{alias}".replace("\n", "\n    "))
    classes.append("\n    ".join(lines))
    return name


def _literal(value: object) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[\w .,:/&()-]*", value, re.ASCII)
    return f'"{value}"' if plain else repr(value)


def _bracketed(start: str, items: Sequence[str], end: str) -> str:
    if len(whole := f"{start}{', '.join(items)}{end}") <= _WIDTH:
        return whole
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > _WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([start, *lines, end])


def _identifier(column: str, taken: set[str]) -> str:
    """`import` finds a column by its name, whatever its case and punctuation."""
    letters = (c if f"a{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", column))
    name = re.sub("_+", "_", "".join(letters).lower()).strip("_") or "column"
    name = name if name.isidentifier() else f"_{name}"
    while keyword.iskeyword(name) or name in taken or name in ("self", "cls"):
        name += "_"
    taken.add(name)
    return name


def _type_of(values: Sequence[Any]) -> str:
    given = [value for value in values if value is not None]
    kinds = {_TYPES[type(value)] for value in given}
    if kinds == {"str"} and len(moments(given)) == len(given):
        kinds = {"datetime"}
    kinds -= {"int"} if "float" in kinds else set()
    return " | ".join([*sorted(kinds or {"str"}), *["None"] * (len(given) < len(values))])
