"""The format of corpus files, and of a plan, which binds chunks to a page's slots."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_serializer,
    model_validator,
)

from eitherway.apps.compose._a2ui.surface import Json

Kind = Literal["composition", "page", "panel", "block"]
ChunkKind = Literal["panel", "block"]
FieldType = Literal[
    "text", "long_text", "password", "number", "date", "time", "datetime", "choice",
    "multi_choice", "checkbox", "slider", "image", "file", "audio", "video", "button",
    "heading", "static",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)

PAGE = "page"
"""A reserved slot name that means the page itself."""
MAX_PER_SLOT = 20
MAX_FIELDS, MAX_ACTIONS = 24, 8


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=64)]
Line = Annotated[str, Field(max_length=300), AfterValidator(one_line)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError("it is blank")
    return text


Label = Annotated[Line, AfterValidator(_not_blank)]
Renamings = Annotated[tuple[tuple[Label, Label], ...], Field(max_length=MAX_FIELDS)]
"""Pairs of a stock chunk's own label and the label that replaces it."""


class FieldSpec(_StrictModel):
    """A field, a column, a tab, a step or a link. A label alone is short for one."""

    label: Label
    type: FieldType | None = Field(default=None, description="By default, what suits the label.")
    options: tuple[Label, ...] = Field(
        default=(),
        max_length=MAX_FIELDS,
        description="A choice's options, or a tab's or a step's fields.",
    )
    value: Line = Field(
        default="", description="What it starts as. For an image or a player, a URL."
    )
    range: tuple[float, float] | None = Field(
        default=None, description="A slider's least and most."
    )
    chunk: Line = Field(default="", description="A chunk of the corpus to show in this tab.")
    key: Annotated[str, Field(pattern=r"^\w*$", max_length=64)] = Field(
        default="", description="Its name in the data. By default, made from the label."
    )
    renamed: Renamings = Field(
        default=(), description="In a stock chunk, [old, new] options that keep their values."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: Any) -> Any:
        return {"label": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.range and not -1e15 < self.range[0] < self.range[1] < 1e15:
            raise ValueError("a range is [least, most]")
        return self


class Spec(_StrictModel):
    """The parameters of a chunk that code builds."""

    title: Line = ""
    text: Line = Field(default="", description="A line under the title.")
    fields: tuple[FieldSpec, ...] = Field(default=(), max_length=MAX_FIELDS)
    details: tuple[FieldSpec, ...] = Field(
        default=(),
        max_length=MAX_FIELDS,
        description="The fields of a board's card, or the first tab or step.",
    )
    actions: tuple[Label, ...] | None = Field(
        default=None,
        max_length=MAX_ACTIONS,
        description="Its buttons. By default, those that suit the chunk.",
    )
    own_fields: bool = Field(
        default=True, description="Whether a stock chunk with no `fields` keeps its own."
    )
    renamed: Renamings = Field(
        default=(), description="In a stock chunk, [old, new] buttons that keep their events."
    )


class Placement(_StrictModel):
    chunk: Line
    labels: dict[Line, Line] = Field(default_factory=dict)
    spec: Spec | None = None

    @model_serializer
    def _dump(self) -> Json:
        """Leaves out an absent spec, so that a plan without one is still of the first format."""
        spec = (
            {"spec": self.spec.model_dump(mode="json", exclude_defaults=True)} if self.spec else {}
        )
        return {"chunk": self.chunk, "labels": dict(self.labels), **spec}

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, value: Any) -> Any:
        return {"chunk": value} if isinstance(value, str) else value


class Plan(_StrictModel):
    page: Line
    labels: dict[Line, Line] = Field(default_factory=dict)
    slots: dict[Line, Annotated[tuple[Placement, ...], Field(max_length=MAX_PER_SLOT)]]

    @model_validator(mode="before")
    @classmethod
    def _wrap_single_chunks(cls, value: Any) -> Any:
        """Wraps a slot's single chunk in a list."""
        if not (isinstance(value, dict) and isinstance(slots := value.get("slots"), dict)):
            return value
        listed = {k: [v] if isinstance(v, str | dict) else v for k, v in slots.items()}
        return value | {"slots": listed}

    @property
    def placements(self) -> list[Placement]:
        return [placed for slot in self.slots.values() for placed in slot]

    @property
    def chunks(self) -> list[str]:
        return [placed.chunk for placed in self.placements]


class Slot(_StrictModel):
    description: Line = ""
    accepts: tuple[ChunkKind, ...] = Field(("panel", "block"), min_length=1)
    required: bool = False


class Entry(_StrictModel):
    id: Name
    kind: Kind
    description: Annotated[Line, Field(min_length=1)]
    names: tuple[Line, ...] = Field((), max_length=50)
    """What people call the entry, besides its id. `log in|on` matches either word."""
    keywords: tuple[Line, ...] = Field((), max_length=200)
    any_subject: bool = False
    """Whether the entry suits any subject: a bank's sign-in page is like any other."""
    request: Annotated[str, Field(max_length=2000)] | None = None
    """A request that this composition answers whatever its score, as a kept screen does."""
    slots: dict[Name, Slot] = Field(default_factory=dict, max_length=20)
    data: Json = Field(default_factory=dict)
    root: Json | None = None
    plan: Plan | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        wanted = "plan" if self.kind == "composition" else "root"
        if [name for name in ("plan", "root") if getattr(self, name)] != [wanted]:
            raise ValueError(f'a {self.kind} has a "{wanted}", and not both a "plan" and a "root"')
        if bool(self.slots) != (self.kind == "page") or PAGE in self.slots:
            raise ValueError(f'a page, and only a page, has "slots", and none is named "{PAGE}"')
        return self


def is_kept(entry: Entry) -> bool:
    """Whether it was made for one request, whose fields it has."""
    return bool(entry.request) or entry.id.startswith("kept-")


class BuiltEntry(Entry):
    """A chunk that code built from a spec."""

    spec: Spec


def error_messages(error: ValidationError) -> list[str]:
    """Formats a pydantic error as sentences, such as `slots.main: Field required.`"""
    messages = []
    for detail in error.errors()[:10]:
        path = ".".join(map(str, detail["loc"]))
        text = detail["msg"].removeprefix("Value error, ").replace("tuple", "list")
        messages.append(f"{path}: {text}." if path else f"{text}.")
    return messages
