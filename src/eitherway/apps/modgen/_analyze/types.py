"""Maps a column type from any of the databases to one of the module's types."""

import re
from collections.abc import Mapping

from eitherway.apps.modgen._analyze.syntax import last_part, split_list, unquoted
from eitherway.apps.modgen._module import Kind, Type

# The first matching pattern wins.
_KINDS: dict[str, Kind] = {
    r"bool(ean)?": "boolean",
    r"(tiny|small|medium|big)?(int(eger)?|serial)\d?|unsigned big int|year": "integer",
    r"decimal|numeric|dec|number|fixed": "decimal",
    r"real|double|float\d?": "float",
    r"(tiny|medium|long|ci|n)?text|clob|blob sub_type (text|1)": "text",
    r"n?(var)?char2?|(native |varying |national )?character|bpchar|name": "string",
    r"str(ing)?|email|url": "string",
    r"(small)?datetime(2|offset)?|timestamp(tz)?": "datetime",
    r"date": "date",
    r"time(tz)?": "time",
    r"uuid|uniqueidentifier": "uuid",
    r"jsonb?": "json",
    r"(tiny|medium|long)?blob|bytea|(var)?binary|image|rowversion": "binary",
}
_PATTERNS = {re.compile(rf"(?:{words})(?!\w)"): kind for words, kind in _KINDS.items()}
_MAX_SIZE = 10_485_760
SQL_SERVER_TYPES = {
    "bit": Type(kind="boolean"),
    "money": Type(kind="decimal", size=19, scale=4),
    "smallmoney": Type(kind="decimal", size=10, scale=4),
    "sysname": Type(kind="string", size=128),
    "timestamp": Type(kind="binary", size=8),  # The old name of rowversion.
}


def type_of(sql: str, declared: Mapping[str, Type]) -> Type:
    """Parses a type. `declared` has the source's enums and domains. Unknown types become text."""
    sql = " ".join(sql.split()) if "'" not in sql else sql.strip()
    head, _, inside = sql.partition("(")
    head, arguments = last_part(head.strip()).lower(), inside.rpartition(")")[0]
    if re.search(r"\[\d*\]$| array$", sql, re.IGNORECASE):
        return Type(kind="text", named=sql)
    if head == "enum" and arguments:
        return choice(arguments)
    if head in declared:
        return declared[head]
    sizes = [int(n) for n in re.findall(r"\d{1,9}", arguments)]
    size = sizes[0] if sizes and 0 < sizes[0] <= _MAX_SIZE else None
    if (head, size) == ("tinyint", 1):
        return Type(kind="boolean")
    if head.endswith("varchar") and arguments.strip().lower() == "max":
        return Type(kind="text")
    match next((kind for pattern, kind in _PATTERNS.items() if pattern.match(head)), None):
        case None:
            return Type(kind="text", named=sql or None)
        case "integer":
            is_big = re.search(r"big|8|unsigned", sql.lower())
            return Type(kind="integer", size=8 if is_big else 4)
        case "decimal":
            return Type(kind="decimal", size=size, scale=size and min(size, [*sizes, 0][1]))
        case "string" | "binary" as kind:
            return Type(kind=kind, size=size)
        case "datetime":
            return Type(
                kind="datetime", zoned=bool(re.search("tz|offset|with time zone", sql.lower()))
            )
        case kind:
            return Type(kind=kind)


def choice(values: str, named: str | None = None) -> Type:
    choices = tuple(dict.fromkeys(map(unquoted, split_list(values))))
    return Type(kind="choice", choices=choices, named=named) if choices else Type(kind="text")
