"""What goes to a provider, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from eitherway._base.labels import Fault
from eitherway._base.secrets import excerpt
from eitherway._models.schema import Schema

Tokens = tuple[int, int]
"""Input and output tokens."""


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Request(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    schema: Schema
    thinking: int | None


class Reply(NamedTuple):
    text: str
    tokens: Tokens | None
    ending: Literal["complete", "cut_off", "refused"] = "complete"


class Failure(Exception):
    """The model gave no usable answer, so the rule's is served.

    Args:
        retry_after: Seconds that the server asked us to wait, or infinity if a retry is no use.
        replied: False if no server answered the request at all.
    """

    def __init__(
        self,
        reason: Fault | Literal["no_model"],
        detail: str,
        *,
        retry_after: float = 0.0,
        replied: bool = True,
    ) -> None:
        self.replied = replied
        self.reason = reason
        self.detail = excerpt(detail)
        self.retry_after = retry_after
        super().__init__(self.detail)


@dataclass(slots=True)
class Attempt:
    """One request to a model, and what became of it."""

    started: float
    ended: float | None = None
    tokens: Tokens | None = None
    result: Fault | Literal["answered", "no_model"] | None = None
    detail: str | None = None
    refused_text: str | None = None
    replied: bool = False

    def fail(self, failure: Failure, text: str | None = None) -> None:
        self.result, self.detail = failure.reason, failure.detail
        self.refused_text = excerpt(text, 2000) if text else None


class Provider(Protocol):
    """One model behind one wire."""

    address: str
    """Names the endpoint in errors; providers with the same address share a breaker."""
    capacity: int
    """The most requests that may be in flight."""

    async def complete(self, request: Request) -> Reply:
        """Send the request once. Raises `Failure`."""


def count_tokens(given: Any, produced: Any) -> Tokens | None:
    """A server's token counts, if they are counts at all."""
    if type(given) is type(produced) is int and 0 <= given < 2**31 and 0 <= produced < 2**31:
        return given, produced
    return None


def effort_level(thinking: int) -> Literal["low", "medium", "high"]:
    """A budget in tokens, for the wires that take only a level."""
    return "low" if thinking <= 2048 else "medium" if thinking <= 8192 else "high"
