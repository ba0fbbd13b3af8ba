"""The format of corpus files, and of a plan, which binds chunks to a page's slots."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from eitherway.apps.compose._a2ui.surface import Json

Kind = Literal["composition", "page", "panel", "block"]
ChunkKind = Literal["panel", "block"]
KINDS: tuple[Kind, ...] = get_args(Kind)

PAGE = "page"
"""A reserved slot name that means the page itself."""
MAX_PER_SLOT = 20


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=64)]
Line = Annotated[str, Field(max_length=300), AfterValidator(one_line)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Placement(_StrictModel):
    chunk: Line
    labels: dict[Line, Line] = Field(default_factory=dict)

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
    def chunks(self) -> list[str]:
        return [placed.chunk for slot in self.slots.values() for placed in slot]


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


def error_messages(error: ValidationError) -> list[str]:
    """Formats a pydantic error as sentences, such as `slots.main: Field required.`"""
    messages = []
    for detail in error.errors()[:10]:
        path = ".".join(map(str, detail["loc"]))
        text = detail["msg"].removeprefix("Value error, ").replace("tuple", "list")
        messages.append(f"{path}: {text}." if path else f"{text}.")
    return messages
