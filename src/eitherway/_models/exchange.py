"""What goes to a provider, and what comes back."""

from asyncio import AbstractEventLoop
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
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


class Stopped(Exception):
    """A request was not sent, because the operator has turned the model off."""


@dataclass(slots=True)
class Attempt:
    """One request to one model, and what became of it."""

    model: str
    started: float
    ended: float | None = None
    tokens: Tokens | None = None
    result: Fault | Literal["answered", "cancelled", "no_model"] | None = None
    detail: str | None = None
    refused_text: str | None = None
    replied: bool = False

    def fail(self, failure: Failure, text: str | None = None) -> None:
        self.result, self.detail = failure.reason, failure.detail
        self.refused_text = excerpt(text, 2000) if text else None


@dataclass(slots=True)
class CallContext:
    """What all the requests of one call share."""

    until: float
    """When to stop waiting, on the `time.monotonic` clock."""
    decision: str = ""
    in_background: bool = False
    is_stopped: Callable[[], bool] = lambda: False
    """Whether the operator has turned the model off since the call began."""
    attempts: list[Attempt] = field(default_factory=list)


@dataclass
class Connections:
    """What providers keep open between requests."""

    sessions: dict[AbstractEventLoop, Any] = field(default_factory=dict)
    """The HTTP session of each event loop."""
    workers: dict[str, Any] = field(default_factory=dict)
    """The process of each embedded model."""


class Provider(Protocol):
    """Speaks one vendor's API to one model."""

    address: str
    """Names the endpoint in errors; providers with the same address share one."""
    account: Hashable
    """Tells credentials apart, since each has a rate limit of its own."""
    capacity: int
    """The most requests that may be in flight."""

    async def complete(self, request: Request) -> Reply:
        """Send the request once. Raises `Failure`."""


def count_tokens(input_tokens: Any, output_tokens: Any) -> Tokens | None:
    """A server's token counts, or None unless both are plausible."""
    if all(type(count) is int and 0 <= count < 2**31 for count in (input_tokens, output_tokens)):
        return input_tokens, output_tokens
    return None


def effort_level(thinking: int) -> Literal["low", "medium", "high"]:
    """A budget in tokens, for the APIs that take only a level."""
    return "low" if thinking <= 2048 else "medium" if thinking <= 8192 else "high"
