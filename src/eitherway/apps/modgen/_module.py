"""The module: what every output is made from, and what `module.json` holds.

A `name` is a generated, safe identifier. A `table`, `column`, `label` or `description` is the
source's own text, and only ever goes into a string.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic import Field as Constraint

from eitherway.apps.modgen import _conditions

Kind = Literal[
    "integer", "decimal", "float", "boolean", "string", "text", "choice", "date", "time",
    "datetime", "uuid", "json", "binary",
]  # fmt: skip
Filled = Literal["serial", "next", "now", "uuid", "computed"]
"""How a missing value is generated. `next` is one more than the highest so far."""
Default = str | bool | int | float | None

Name = Annotated[str, Constraint(pattern=r"^[a-z][a-z0-9_]*$", max_length=80)]

FORMATS = (1, 2)
"""Format 2 may have checks and indexes. A module with neither is written as format 1."""

_SECRET = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|salt|(?:api|private|access)_?key)"
    r"(?:_(?:hash|digest|salt|key|encrypted))?_?$"
)


class _StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Type(_StrictModel):
    kind: Kind
    size: int | None = Constraint(default=None, gt=0)
    """A string's length, a decimal's digits, or an integer's bytes."""
    scale: int | None = Constraint(default=None, ge=0)
    zoned: bool = False
    choices: tuple[str, ...] = ()
    named: str | None = None
    """The database's own name for a choice's type, or for a type that is treated as text."""


class Field(_StrictModel):
    name: Name
    column: str
    label: str
    type: Type
    nullable: bool = True
    default: Default = None
    has_database_default: bool = Constraint(False, exclude=True)
    """Only generated code needs this, since its ORM would insert NULL over such a default."""
    filled: Filled | None = None
    touched: bool = False
    """Whether every update sets the field to the current time."""
    description: str = ""

    @property
    def is_required(self) -> bool:
        return not (self.nullable or self.filled or self.default is not None)

    @property
    def is_secret(self) -> bool:
        """No schema marks a credential, so this goes by its name."""
        return self.type.kind in ("string", "text", "binary") and bool(_SECRET.search(self.name))

    @property
    def holds_a_hash(self) -> bool:
        return self.is_secret and bool(re.search("pass|pwd|hash|digest", self.name))

    @property
    def is_editable(self) -> bool:
        return self.filled not in ("serial", "computed") and not self.touched


class Relation(_StrictModel):
    name: Name
    label: str
    fields: tuple[Name, ...] = Constraint(min_length=1)
    target: Name
    target_fields: tuple[Name, ...]
    on_delete: Literal["CASCADE", "SET NULL"] | None = None


class Check(_StrictModel):
    name: Name
    condition: str
    """Portable SQL over the fields' names."""

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        if not _conditions.parse(self.condition):
            raise ValueError(f"the condition of {self.name} is not one that can be served")
        return self

    @property
    def fields(self) -> tuple[str, ...]:
        return _conditions.fields_in(self.condition)


class Index(_StrictModel):
    name: Name
    fields: tuple[Name, ...] = Constraint(min_length=1)


class Entity(_StrictModel):
    name: Name
    table: str
    namespace: str | None = None
    label: str
    description: str = ""
    is_link: bool = False
    """Whether the entity is a pure join table."""
    key: tuple[Name, ...] = Constraint(min_length=1)
    key_is_added: bool = False
    """Whether the key was added because the source's table has none."""
    unique: tuple[tuple[Name, ...], ...] = ()
    fields: tuple[Field, ...]
    relations: tuple[Relation, ...] = ()
    checks: tuple[Check, ...] = ()
    indexes: tuple[Index, ...] = ()

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def requires(self, relation: Relation) -> bool:
        """Whether the relation is mandatory: none of its fields is nullable."""
        return not any(self.field(name).nullable for name in relation.fields)

    @property
    def related_names(self) -> set[str]:
        """The names of the fields that are part of a relation."""
        return {name for relation in self.relations for name in relation.fields}

    @property
    def plain_fields(self) -> list[Field]:
        """The fields that are not part of a relation."""
        related = self.related_names
        return [field for field in self.fields if field.name not in related]

    @property
    def text_fields(self) -> list[Field]:
        return [f for f in self.fields if f.type.kind in ("string", "text", "choice")]


class Module(_StrictModel):
    format: Literal[1, 2]
    name: Name
    label: str
    description: str = ""
    entities: tuple[Entity, ...] = Constraint(min_length=1)

    def entity(self, name: str) -> Entity:
        return next(entity for entity in self.entities if entity.name == name)

    @model_validator(mode="after")
    def _check_field_names(self) -> Self:
        fields = {entity.name: {field.name for field in entity.fields} for entity in self.entities}
        for entity in self.entities:
            wanted = [(entity.name, names) for names in (entity.key, *entity.unique)]
            wanted += [(entity.name, one.fields) for one in entity.checks]
            wanted += [(entity.name, one.fields) for one in entity.indexes]
            for relation in entity.relations:
                wanted.append((entity.name, relation.fields))
                wanted.append((relation.target, relation.target_fields))
            for owner, names in wanted:
                if missing := set(names) - fields.get(owner, set()):
                    raise ValueError(f"{entity.name} uses the unknown field {owner}.{min(missing)}")
        return self
