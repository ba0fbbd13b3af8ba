"""From a type as any of the databases writes it, to one of the module's."""

import re
from collections.abc import Mapping

from eitherway.apps.modgen._analyze.syntax import last_name, split_list, unquoted
from eitherway.apps.modgen._module import Kind, Type

# The first that matches the type's words applies.
_KINDS: dict[str, Kind] = {
    r"bool(ean)?": "boolean",
    r"(tiny|small|medium|big)?(int(eger)?|serial)\d?|unsigned big int|year": "integer",
    r"decimal|numeric|dec|number|fixed": "decimal",
    r"real|double|float\d?": "float",
    r"(tiny|medium|long|ci|n)?text|clob|blob sub_type (text|1)": "text",
    r"n?(var)?char2?|(native |varying |national )?character|bpchar|name": "string",
    r"str(ing)?|email|url": "string",
    r"datetime2?|timestamp(tz)?": "datetime",
    r"date": "date",
    r"time(tz)?": "time",
    r"uuid|uniqueidentifier": "uuid",
    r"jsonb?": "json",
    r"(tiny|medium|long)?blob|bytea|(var)?binary": "binary",
}
_PATTERNS = {re.compile(rf"(?:{words})(?!\w)"): kind for words, kind in _KINDS.items()}
_LARGEST_SIZE = 10_485_760


def type_of(written: str, declared: Mapping[str, Type]) -> Type:
    """`declared` holds the source's own enums and domains. An unknown type is text."""
    written = " ".join(written.split()) if "'" not in written else written.strip()
    head, _, inside = written.partition("(")
    head, arguments = last_name(head).lower().strip(), inside.rpartition(")")[0]
    if re.search(r"\[\d*\]$| array$", written, re.IGNORECASE):
        return Type(kind="text", named=written)
    if head == "enum" and arguments:
        return choice(arguments)
    if head in declared:
        return declared[head]
    sizes = [int(n) for n in re.findall(r"\d{1,9}", arguments)]
    size = sizes[0] if sizes and 0 < sizes[0] <= _LARGEST_SIZE else None
    if (head, size) == ("tinyint", 1):
        return Type(kind="boolean")
    match next((kind for pattern, kind in _PATTERNS.items() if pattern.match(head)), None):
        case None:
            return Type(kind="text", named=written or None)
        case "integer":
            return Type(
                kind="integer", size=8 if re.search(r"big|8|unsigned", written.lower()) else 4
            )
        case "decimal":
            return Type(kind="decimal", size=size, scale=size and min(size, [*sizes, 0][1]))
        case "string" | "binary" as kind:
            return Type(kind=kind, size=size)
        case "datetime":
            return Type(
                kind="datetime", zoned=bool(re.search("tz|with time zone", written.lower()))
            )
        case kind:
            return Type(kind=kind)


def choice(values: str, named: str | None = None) -> Type:
    choices = tuple(dict.fromkeys(map(unquoted, split_list(values))))
    return Type(kind="choice", choices=choices, named=named) if choices else Type(kind="text")
