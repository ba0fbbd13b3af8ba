"""What goes to a provider, and what comes back."""

from asyncio import AbstractEventLoop
from base64 import b64encode
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypedDict

from eitherway._base.file import File
from eitherway._base.notices import WITHHELD
from eitherway._base.secrets import excerpt
from eitherway._base.vocabulary import Fault
from eitherway._models.schema import Schema

Ending = Literal["complete", "cut_off", "refused", "invalid"]


class Tokens(NamedTuple):
    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    """Both are part of `input`."""
    billed_nanodollars: int = 0
    billed: int = 0
    """What the server charged, and for how many of the tokens. So a sum can be billed in part."""

    def at_cost(self, dollars: float) -> "Tokens":
        billed = self.input + self.output
        return self._replace(billed_nanodollars=round(dollars * 1e9), billed=billed)


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


class Request(NamedTuple):
    instructions: str | None
    messages: tuple[Message, ...]
    schema: Schema
    thinking: int | None
    """A budget in tokens. 0 asks for none, and None leaves it to the model."""
    files: tuple[File, ...] = ()
    """They go with the first message."""
    search: Any = None
    """The progress of `step_down`, once a server has refused the request's form."""

    @property
    def system(self) -> str:
        schema = self.schema.instructions
        return f"{self.instructions}\n\n{schema}" if self.instructions else schema

    @property
    def is_long(self) -> bool:
        """Whether it may have the 1,024 tokens from which a prompt cache applies."""
        texts = self.instructions or "", self.schema.instructions, self.messages[0]["content"]
        length = sum(map(len, texts))
        # A token is at least about two characters of ASCII, or one of another script.
        return bool(self.files) or length >= (2000 if all(map(str.isascii, texts)) else 700)


@dataclass(slots=True)
class Reply:
    text: str
    tokens: Tokens | None
    ending: Ending = "complete"
    model: Any = None
    """The server's own name for the model that answered."""
    confidence: float | None = None
    form: str = ""
    """The form of request that the server took, in words."""


class Failure(Exception):
    """The model gave no usable answer, so the rule's is served.

    Args:
        retry_after: Seconds that the server asked us to wait, or infinity if a retry is no use.
        replied: False if no server answered the request at all.
        quotes: Whether `detail` may hold words of a server, a model or a hook. By default it may
            unless nothing replied.
    """

    status: int | None = None
    blames_input = False
    """Whether the model is fine, and only this input is at fault, as by being too long."""
    invalid_reply: str | None = None
    """What the model wrote, if the server itself found that it does not fit the schema."""
    retry_with: Request | None = None
    """A looser form of the request, to send at once."""

    def __init__(
        self,
        reason: Fault | Literal["no_model"],
        detail: str,
        *,
        retry_after: float = 0.0,
        replied: bool = True,
        quotes: bool | None = None,
    ) -> None:
        self.replied = replied
        self.quotes = replied if quotes is None else quotes
        self.reason = reason
        self.detail = excerpt(detail)
        self.unmasked = detail[:1000]
        self.retry_after = retry_after
        super().__init__(self.detail)

    def for_log(self, may_quote: bool) -> str:
        """`detail`, unless that could quote what the decision keeps out of the log."""
        if may_quote or not self.quotes:
            return self.detail
        return f"HTTP {self.status} {WITHHELD}" if self.status else WITHHELD

    @property
    def blames_model(self) -> bool:
        """Whether no call can work until someone changes the configuration."""
        return self.reason == "misconfigured" and not self.blames_input


class Stopped(Exception):
    """A request was not sent, because the operator has paused or turned off the model."""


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
    server: tuple[str, int] | None = None
    """Its host and port."""
    response_model: str | None = None
    form: str = ""

    def fail(self, failure: Failure, may_quote: bool, text: str | None = None) -> None:
        self.result, self.detail = failure.reason, failure.for_log(may_quote)
        self.refused_text = excerpt(text, 2000) if text and may_quote else None


class Meter(Protocol):
    """Holds one call's requests to a budget."""

    def check(self, model: str) -> None:
        """Raise `Failure` if it is known already that no request may go to this model."""

    def admit(self, model: str, request: Request) -> Awaitable[Callable[[Attempt | None], None]]:
        """Reserve one request, or raise `Failure`.

        Call the result with the finished attempt, or with None if the request was not sent.
        """


@dataclass(slots=True)
class CallContext:
    """What all the requests of one call share."""

    until: float
    """When to stop waiting, on the `time.monotonic` clock."""
    decision: str = ""
    in_background: bool = False
    is_stopped: Callable[[], bool] = lambda: False
    """Whether the operator has paused or turned off the model since the call began."""
    meter: Meter | None = None
    may_quote: bool = True
    """Whether what hooks, models and servers say may be logged. It could quote the input."""
    can_fail_over: bool = False
    """Whether another model comes next, which is a better bet than a retry."""
    can_restart: bool = False
    """Whether a rate-limited call is tried again with a new deadline, as a batch's row is."""
    attempts: list[Attempt] = field(default_factory=list)
    model: str | None = None
    """The model that answered, or else the last that was asked."""
    models: str | None = None
    """The list that it was one of."""
    confidence: float | None = None
    """In the accepted answer. Of several answers, the lowest."""

    def answered_by(self, model: str, confidence: float | None) -> None:
        self.model = model
        if confidence is not None:
            self.confidence = min(confidence, 1.0 if self.confidence is None else self.confidence)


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
    server: tuple[str, int] | None
    media_types: tuple[str, ...]
    """The files that it takes, such as `image/*`."""

    def check(self, request: Request) -> None:
        """Raise `Failure` if the request cannot be sent at all."""

    def should_wait(self, request: Request) -> bool:
        """Whether another call is finding out just now which form of request the server takes."""

    def complete(self, request: Request) -> Awaitable[Reply]:
        """Send the request once. Raises `Failure`."""


def count_tokens(
    input_tokens: Any, output_tokens: Any, cache_read: Any = 0, cache_write: Any = 0, *bill: Any
) -> Tokens | None:
    """A server's token counts, as far as they are plausible."""
    if not (_is_count(input_tokens) and _is_count(output_tokens)):
        return None
    if not (cache_read or cache_write or bill):
        return Tokens(input_tokens, output_tokens)
    cache_read = min(cache_read, input_tokens) if _is_count(cache_read) else 0
    cache_write = min(cache_write, input_tokens - cache_read) if _is_count(cache_write) else 0
    bill = bill if all(type(number) is int for number in bill) else ()
    return Tokens(input_tokens, output_tokens, cache_read, cache_write, *bill)


def _is_count(count: object) -> bool:
    return type(count) is int and 0 <= count < 2**31


def base64_of(file: File) -> str:
    return b64encode(file.data).decode()


def data_url(file: File) -> str:
    return f"data:{file.media_type};base64,{base64_of(file)}"


def effort_level(thinking: int) -> Literal["low", "medium", "high"]:
    """A budget in tokens, for the APIs that take only a level."""
    return "low" if thinking <= 2048 else "medium" if thinking <= 8192 else "high"
