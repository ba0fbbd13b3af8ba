"""What a rule returns: its answer, and how far it trusts it."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from eitherway._base.frozen import frozen
from eitherway._base.vocabulary import Trust

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Ruling(Generic[T_co]):
    """A rule's answer. Make one with `final`, `sure` or `unsure`."""

    value: T_co
    rule: str | None
    """The name of the branch that answered. None stands for the function's name."""
    score: float | None
    context: Any = field(repr=False)
    """Work that the hooks can reuse, such as search results. It is neither sent nor logged."""
    _trust: Trust

    @property
    def sure(self) -> bool:
        """Whether the model need not run: true of sure and final rulings."""
        return self._trust != "unsure"


def final(
    value: T, *, rule: str | None = None, score: float | None = None, context: Any = None
) -> Ruling[T]:
    """The model must not run, in any mode."""
    fields = {"value": value, "rule": rule, "score": score, "context": context, "_trust": "final"}
    return frozen(Ruling, fields)


def sure(
    value: T, *, rule: str | None = None, score: float | None = None, context: Any = None
) -> Ruling[T]:
    """The model need not run."""
    fields = {"value": value, "rule": rule, "score": score, "context": context, "_trust": "sure"}
    return frozen(Ruling, fields)


def unsure(
    value: T, *, rule: str | None = None, score: float | None = None, context: Any = None
) -> Ruling[T]:
    """A best guess: ask the model, and serve this if it gives no answer."""
    fields = {"value": value, "rule": rule, "score": score, "context": context, "_trust": "unsure"}
    return frozen(Ruling, fields)
