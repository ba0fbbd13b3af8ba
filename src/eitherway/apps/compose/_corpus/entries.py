"""What a corpus file holds, and the plan that binds chunks into a page."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from eitherway.apps.compose._a2ui.surface import Json

Kind = Literal["composition", "page", "panel", "block"]
Filling = Literal["panel", "block"]
KINDS: tuple[Kind, ...] = get_args(Kind)

PAGE = "page"
"""Stands for the page itself, wherever slots are named."""
MOST_IN_A_SLOT = 20


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=64)]
Line = Annotated[str, Field(max_length=300), AfterValidator(one_line)]


class _Format(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Placement(_Format):
    chunk: Line
    labels: dict[Line, Line] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_an_id(cls, given: Any) -> Any:
        return {"chunk": given} if isinstance(given, str) else given


class Plan(_Format):
    page: Line
    labels: dict[Line, Line] = Field(default_factory=dict)
    slots: dict[Line, Annotated[tuple[Placement, ...], Field(max_length=MOST_IN_A_SLOT)]]

    @model_validator(mode="before")
    @classmethod
    def _with_lists(cls, given: Any) -> Any:
        """A slot with one chunk needs no list."""
        if not (isinstance(given, dict) and isinstance(slots := given.get("slots"), dict)):
            return given
        listed = {k: [v] if isinstance(v, str | dict) else v for k, v in slots.items()}
        return given | {"slots": listed}

    @property
    def chunks(self) -> list[str]:
        return [placed.chunk for slot in self.slots.values() for placed in slot]


class Slot(_Format):
    description: Line = ""
    accepts: tuple[Filling, ...] = Field(("panel", "block"), min_length=1)
    required: bool = False


class Entry(_Format):
    id: Name
    kind: Kind
    description: Annotated[Line, Field(min_length=1)]
    names: tuple[Line, ...] = Field((), max_length=50)
    """What people call it. In `log in|on`, either word will do. Its id is one too."""
    keywords: tuple[Line, ...] = Field((), max_length=200)
    any_subject: bool = False
    """Whether it serves whatever it is for, as a bank's sign-in page is any sign-in page."""
    slots: dict[Name, Slot] = Field(default_factory=dict, max_length=20)
    data: Json = Field(default_factory=dict)
    root: Json | None = None
    plan: Plan | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        wanted = "plan" if self.kind == "composition" else "root"
        if [name for name in ("plan", "root") if getattr(self, name)] != [wanted]:
            raise ValueError(f'a {self.kind} has a "{wanted}", and not both a "plan" and a "root"')
        if bool(self.slots) != (self.kind == "page") or PAGE in self.slots:
            raise ValueError(f'a page, and only a page, has "slots", and none is named "{PAGE}"')
        return self


def in_words(error: ValidationError) -> list[str]:
    return [
        ": ".join(
            filter(
                None,
                [
                    ".".join(map(str, e["loc"])),
                    e["msg"].removeprefix("Value error, ").replace("tuple", "list"),
                ],
            )
        )
        + "."
        for e in error.errors()[:10]
    ]
