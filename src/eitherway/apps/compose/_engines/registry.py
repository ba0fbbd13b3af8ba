"""The engine interface and registry. `_serving` handles state, messages and issue reports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import eitherway as ew
from eitherway.apps.compose._a2ui.surface import Surface
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._search.index import Hit

Label = Literal[
    "composition-match",
    "composition-extended",
    "composition-synthesized",
    "synthesis-failed",
    "fragment-candidates",
    "chunk-match",
    "chunk-synthesized",
    "chunk-iterated",
    "chunk-planned",
    "chunk-failed",
    "free-form-generated",
    "free-form-failed",
]


class CallOptions(TypedDict):
    """Per-call options, passed to a decision's `using`."""

    deadline: float | None
    tags: dict[str, object]


@dataclass(frozen=True)
class Job:
    intent: str
    library: Library
    options: CallOptions
    may_match: bool = True


@dataclass(frozen=True)
class EngineResult:
    label: Label
    outcome: ew.Outcome[Any]
    candidates: list[Hit] = field(default_factory=list)
    plan: Plan | None = None
    surface: Surface | None = None
    """Set by an engine that has no plan. Already validated."""
    match: str | None = None
    drift: tuple[str, ...] = ()
    """The slots that a refinement changed though its locator did not name them."""
    detail: str = ""
    """Why nothing was made, where the outcome does not say."""


Engine = Callable[[Job], EngineResult]

ENGINES: dict[str, Engine] = {}


def engine(name: str) -> Callable[[Engine], Engine]:
    return lambda run: ENGINES.setdefault(name, run)


def model_failed(outcome: ew.Outcome[Any]) -> bool:
    """Whether the model was reached and failed, rather than absent, off or unreachable."""
    return outcome.fell_back and (outcome.reason != "unavailable" or outcome.usage.replies > 0)
