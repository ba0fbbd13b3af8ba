"""What a decision returns."""

import re
import struct
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from eitherway._base.labels import Reason, Source
from eitherway._base.notices import warn
from eitherway._base.rng import generator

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


@dataclass(frozen=True, kw_only=True)
class Outcome(Generic[T_co]):
    """A decision's answer, who gave it, and why."""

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

    @cached_property
    def cost(self) -> float | None:
        """US dollars for all attempts, or None if their tokens or their price are unknown."""
        # Worked out only on demand, since the list of prices is slow to import.
        work_out = vars(self).get("_cost")
        return work_out() if work_out else 0.0

    def __bool__(self) -> bool:
        """Always true, as in 0.1.0. But testing an outcome is nearly always a mistake."""
        caller = sys._getframe(1)
        warn(
            "truthy outcome",
            f"{caller.f_code.co_filename}, line {caller.f_lineno}, tests an Outcome, which is true "
            "whatever the answer. Test its .value instead, or write `is not None`.",
        )
        return True


def new_id(nanoseconds: int) -> str:
    """32 hex digits that sort by time."""
    return _pack_id(nanoseconds, generator.getrandbits(64)).hex()
