"""Makes safe identifiers, of only a to z, digits and underscores, from any name."""

import keyword
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

_MAX_LENGTH = 60
# Names that the generated code, pydantic and SQLAlchemy use.
_RESERVED_FIELDS = frozenset(
    {"bool", "bytes", "float", "int", "list", "str", "dt", "sa", "self", "uuid4"}
    | {"metadata", "registry", "relationship", "mapped_column"}
    | {"construct", "copy", "dict", "json", "schema", "schema_json", "validate", "parse_obj"}
    | {"from_orm", "l"}
)
# File names that Windows reserves, the API's own paths, and names that the generated code uses.
_RESERVED_ENTITIES = frozenset(
    {"con", "prn", "aux", "nul", "docs", "redoc", "static", "login", "logout"}
    | {f"{port}{number}" for port in ("com", "lpt") for number in range(10)}
    | {"any", "base", "decimal", "mapped", "none", "true", "false"}
)


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    split = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", plain)
    return "_".join(re.findall(r"[a-z0-9]+", split.lower()))


def field_name(name: str, used: set[str]) -> str:
    """Returns a safe field name that is not in `used`, and adds it to `used`."""
    plain = _identifier(name, "field")
    plain = f"field_{plain}" if plain.startswith("model_") else plain
    return _unique(plain, used, _RESERVED_FIELDS)


def entity_name(name: str, used: set[str]) -> str:
    return _unique(_identifier(name, "entity"), used, _RESERVED_ENTITIES)


def constraint_name(name: str, used: set[str]) -> str:
    return _unique(_identifier(name, "rule"), used, ())


def class_name(name: str) -> str:
    """Converts to CamelCase, keeping names distinct: `a_1` is `A_1`, and `a1` is `A1`."""
    return re.sub(r"(?:^|_)([a-z])", lambda match: match[1].upper(), name)


def label(name: str) -> str:
    """Returns a display name, keeping any non-ASCII letters."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name)
    return one_line(spaced).capitalize() or "Unnamed"


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _identifier(name: str, prefix: str) -> str:
    plain = snake(name)[:_MAX_LENGTH].rstrip("_")
    return plain if plain[:1].isalpha() else f"{prefix}_{plain}".rstrip("_")


def _unique(plain: str, used: set[str], reserved: Collection[str]) -> str:
    name, number = f"{plain}_" if keyword.iskeyword(plain) or plain in reserved else plain, 1
    while name in used:
        number += 1
        name = f"{plain}_{number}"
    used.add(name)
    return name
