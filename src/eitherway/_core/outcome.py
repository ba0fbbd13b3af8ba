"""What a decision returns."""

import operator
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Generic, TypeVar, cast

from eitherway._base.rng import generator
from eitherway._base.vocabulary import Reason, Source

T_co = TypeVar("T_co", covariant=True)

OUTCOME_ID = re.compile("[0-9a-f]{32}")

_pack_id = struct.Struct(">QQ").pack


@dataclass(frozen=True, kw_only=True)
class Divergence:
    """How the rule's answer and the model's differ."""

    agrees: bool
    surface: bool = False
    """Whether to show both for the user to choose. In an outcome, only `hybrid` leaves it true."""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Usage:
    """What a call asked of the model. A count of tokens is None when it is not known."""

    calls: int = 0
    """Requests sent, with retries and repairs."""
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    replies: int = 0
    """The requests that a server answered, if only with an error. With 0 it was not reached."""

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None or self.output_tokens is None:
            return None
        return self.input_tokens + self.output_tokens


class _LazyCost:
    """A field that is worked out when first read, since the list of prices is slow to import."""

    def __get__(self, outcome: object, owner: type) -> float | None:
        if outcome is None or "_cost" not in vars(outcome):
            return 0.0
        cost: float | None = vars(outcome).setdefault("cost", vars(outcome)["_cost"]())
        return cost


def _on_value(compare: Callable[[Any, Any], Any]) -> Callable[["Outcome[Any]", Any], Any]:
    def method(outcome: "Outcome[Any]", other: Any) -> Any:
        return NotImplemented if isinstance(other, Outcome) else compare(outcome.value, other)

    return method


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome(Generic[T_co]):
    """A decision's answer, who gave it, and why.

    When it is tested, or compared with anything but an outcome, it acts as its value. So a caller
    that was forgotten when a function became a decision stays right.
    """

    id: str
    """Names this call in the log, and to `override` and `label`."""
    value: T_co
    source: Source
    reason: Reason
    detail: str | None = None
    """What went wrong with the model, in words."""
    fell_back: bool = False
    """Whether the model failed, and the rule's answer is served in its place."""
    rule: str
    score: float | None = None
    rule_value: T_co
    llm_value: T_co | None = None
    divergence: Divergence | None = None
    """None unless both answers exist and were compared."""
    model: str | None = None
    """The model that gave the answer, if one did."""
    confidence: float | None = None
    """How sure the model was of its answer, from 0 to 1, where it says."""
    usage: Usage = Usage()
    elapsed: float
    """Seconds that the call took."""
    cost: float | None = cast("float | None", _LazyCost())
    """US dollars for all attempts, or None if their tokens or their price are unknown."""

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: Any) -> Any:
        if isinstance(other, Outcome):
            return self.id == other.id and _fields_of(self) == _fields_of(other)
        return self.value == other

    def __hash__(self) -> int:
        """The value's, so that `outcome in {"spam", "scam"}` agrees with `==`."""
        try:
            return hash(self.value)
        except TypeError:
            return hash(self.id)

    __lt__, __le__ = _on_value(operator.lt), _on_value(operator.le)
    __gt__, __ge__ = _on_value(operator.gt), _on_value(operator.ge)


_fields_of = operator.attrgetter(*(one.name for one in fields(Outcome) if one.name != "cost"))


def new_id(nanoseconds: int) -> str:
    """32 hex digits that sort by time."""
    return _pack_id(nanoseconds, generator.getrandbits(64)).hex()
