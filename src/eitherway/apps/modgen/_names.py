"""Safe identifiers for any name. They hold only a to z, digits and underscores."""

import keyword
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

_LONGEST = 60
# What the generated code, pydantic and SQLAlchemy need for themselves.
_TAKEN_AS_A_FIELD = frozenset(
    {"bool", "bytes", "float", "int", "list", "str", "dt", "sa", "self", "uuid4"}
    | {"metadata", "registry", "relationship", "mapped_column"}
    | {"construct", "copy", "dict", "json", "schema", "schema_json", "validate", "parse_obj"}
    | {"from_orm", "l"}
)
# Also what Windows refuses as a file's name, and the API's own paths.
_TAKEN_AS_AN_ENTITY = frozenset(
    {"con", "prn", "aux", "nul", "docs", "redoc", "static", "login", "logout"}
    | {f"{port}{number}" for port in ("com", "lpt") for number in range(10)}
    | {"any", "base", "decimal", "mapped", "none", "true", "false"}
)


@lru_cache(maxsize=4096)
def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", plain)
    return "_".join(re.findall(r"[a-z0-9]+", parted.lower()))


def field_name(name: str, used: set[str]) -> str:
    """It is added to `used`."""
    plain = _plain(name, "field")
    return _unique(
        f"field_{plain}" if plain.startswith("model_") else plain, used, _TAKEN_AS_A_FIELD
    )


def entity_name(name: str, used: set[str]) -> str:
    return _unique(_plain(name, "entity"), used, _TAKEN_AS_AN_ENTITY)


def class_name(name: str) -> str:
    """Different names stay different: `a_1` is `A_1`, and `a1` is `A1`."""
    return re.sub(r"(?:^|_)([a-z])", lambda found: found[1].upper(), name)


def label(name: str) -> str:
    """For people, in the source's own letters."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", " ", name)
    return one_line(spaced).capitalize() or "Unnamed"


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _plain(name: str, stand_in: str) -> str:
    plain = snake(name)[:_LONGEST].rstrip("_")
    return plain if plain[:1].isalpha() else f"{stand_in}_{plain}".rstrip("_")


def _unique(plain: str, used: set[str], taken: Collection[str]) -> str:
    name, number = f"{plain}_" if keyword.iskeyword(plain) or plain in taken else plain, 1
    while name in used:
        number += 1
        name = f"{plain}_{number}"
    used.add(name)
    return name
