"""Maps each kind of field to a SQLAlchemy type, for generated code and for `serve`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from eitherway.apps.modgen._module import Field

_SIMPLE_TYPES = {
    "float": "Float",
    "boolean": "Boolean",
    "text": "Text",
    "date": "Date",
    "time": "Time",
    "uuid": "Uuid",
    "binary": "LargeBinary",
}


class TypeCall(NamedTuple):
    name: str
    """The name of a type in `sqlalchemy`."""
    arguments: tuple[Any, ...] = ()
    options: tuple[tuple[str, Any], ...] = ()


def type_call(field: Field) -> TypeCall:
    kind = field.type
    match kind.kind:
        case "integer":
            return TypeCall("BigInteger" if kind.size == 8 else "Integer")
        case "decimal":
            return TypeCall("Numeric", (kind.size, kind.scale) if kind.size else ())
        case "string":
            return TypeCall("String", (kind.size,)) if kind.size else TypeCall("Text")
        case "choice":
            option = ("name", kind.named) if kind.named else ("native_enum", False)
            return TypeCall("Enum", kind.choices, (option,))
        case "datetime":
            return TypeCall("DateTime", (), (("timezone", True),) if kind.zoned else ())
        case "json":
            return TypeCall("JSON", (), (("none_as_null", True),))
    return TypeCall(_SIMPLE_TYPES[kind.kind])


def prefix_lengths(indexed: Iterable[Field]) -> dict[str, int]:
    """MySQL indexes a long column only by its start."""
    return {f.column: 191 for f in indexed if type_call(f).name in ("Text", "LargeBinary")}
