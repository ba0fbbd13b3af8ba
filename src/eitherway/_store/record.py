"""One call's record: as the caller hands it over, as a row, and as the JSON that users see."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any, NamedTuple, NotRequired, TypedDict

from eitherway._base.jsonable import encode, sanitize, snapshot
from eitherway._base.notices import warn
from eitherway._base.vocabulary import Mode, ModeSetBy, Reason, Source, Trust, Unguessed
from eitherway._store import quotes, tags
from eitherway._store.deployments import Deployment
from eitherway._store.replies import CachedReply

Redact = Callable[[dict[str, Any]], dict[str, Any]]

TOKEN_MEASURES = (
    "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens",
    "billed_nanodollars", "billed_tokens",
)  # fmt: skip
MAX_FIELD_BYTES = 16 * 2**20
_MAX_NAME_LENGTH = 200  # Names are indexed, and PostgreSQL bounds an index entry.
_WITHHELD = "[withheld: redact failed]"


class Origin(TypedDict):
    """What all the records of one plan have in common."""

    decision: str
    version: str | None
    mode: Mode
    mode_set_by: ModeSetBy | None
    """None for the decorator, or for a stored mode with no roll-out."""
    basis: str
    redact: Redact | None
    deployment: Deployment


class ModelPart(TypedDict):
    """The columns that only a call which asked the model has."""

    model: str | None
    llm_result: str
    """`answered`, `cached`, or why there is no answer. In the background, not the call's reason."""
    llm_elapsed: float
    llm_value: Any
    agrees: bool | None
    surface: bool | None
    differences: Any
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    attempts: Any
    detail: str | None
    traceback: str | None
    confidence: float | None
    usage_by_model: Any
    """`requests` and the `TOKEN_MEASURES` of each model, if the totals cannot price the call."""
    models: str | None
    """The list that `model` was one of, or else the same name. None in older records."""
    filled: list[Any] | None
    """With `answer=` and a learner, what the model first filled in. Empty if `redact` took it."""


class Record(TypedDict):
    """One call. Values are snapshots, so the originals are free to change.

    It is a dict since that is the quickest thing to build by name, and every call builds one.
    """

    origin: Origin
    id: str
    created_at: float
    source: Source
    reason: Reason
    rule: str
    trust: Trust
    score: float | None
    elapsed: float
    compare_chance: float
    input: Any
    rule_value: Any
    tags: Any
    ruling: NotRequired[dict[str, Any]]
    """The rule's own `rule` and `value`, where the fields above are the learner's."""
    partition_key: NotRequired[str | None]
    setting: NotRequired[str | None]
    """That of its learner's scope."""
    unguessed: NotRequired[Unguessed | None]
    correction: NotRequired[dict[str, Any]]
    """The `labels` that gave an answer in the model's place, or against it."""
    model_part: NotRequired[ModelPart]
    pricing: NotRequired[Callable[[], dict[str, Any]]]
    """Gives the columns that need the list of prices, which is too slow to load in a call."""
    reported: NotRequired[str]
    """A hook's own model, if it is not the one that the hook reported last."""
    is_completion: NotRequired[bool]
    """A shadow call or an audit is logged twice: at once, and again with its `model_part`."""
    replies: NotRequired[Sequence[CachedReply]]
    """For the cache, stored with the record so that removing it removes them."""


class Row(NamedTuple):
    values: Sequence[Any]
    """For `RULE_COLUMNS`, or for all `COLUMNS` if the model was asked."""
    is_completion: bool = False
    """Whether it adds background work's result to a row that was stored earlier."""
    replies: Sequence[CachedReply] = ()
    deployment: Deployment | None = None
    reported: str | None = None


RULE_COLUMNS = (
    "id", "created_at", "decision", "version", "mode", "source", "reason", "rule", "trust", "score",
    "elapsed", "compare_chance", "basis", "input", "rule_value", "tags", "mode_set_by", "ruling",
    "partition_key", "setting", "unguessed", "correction",
)  # fmt: skip
COLUMNS = (*RULE_COLUMNS, *ModelPart.__annotations__)
_JSON_COLUMNS = (
    "input", "rule_value", "tags", "ruling",
    "llm_value", "differences", "attempts", "usage_by_model", "filled", "correction",
)  # fmt: skip
_USAGE_COLUMNS = ("calls", "input_tokens", "output_tokens")

_decoder = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits)


def to_row(record: Record) -> Row:
    origin = record["origin"]
    columns: dict[str, Any] = {**record, **origin, **record.get("model_part", {})}
    if "pricing" in record:
        columns |= record["pricing"]()
    if origin["redact"]:
        columns |= _redacted(columns, origin["redact"])
    is_completion, replies = record.get("is_completion", False), record.get("replies", ())
    return Row(
        _encoded(columns), is_completion, replies, origin["deployment"], record.get("reported")
    )


def to_json(values: Sequence[Any]) -> dict[str, Any]:
    """A row as `export` writes it and `redact` receives it."""
    data: dict[str, Any] = dict(zip_longest(COLUMNS, values))
    data.update({column: from_text(data[column]) for column in _JSON_COLUMNS})
    agrees, surface, details = data.pop("agrees"), data.pop("surface"), data.pop("differences")
    divergence = {"agrees": bool(agrees), "surface": bool(surface), "details": details or {}}
    usage = {column: data.pop(column) for column in _USAGE_COLUMNS}
    return data | {
        "created_at": timestamp(data["created_at"]),
        "tags": {} if tags.are_digests(data["tags"]) else data["tags"] or {},
        "detail": data["detail"] or None,
        "attempts": data["attempts"] or [],
        "divergence": None if agrees is None else divergence,
        "usage": dict.fromkeys(usage, 0) if usage["calls"] is None else usage,
    }


def stored_name(name: object) -> str:
    """A rule's or a model's name, as the store can hold it."""
    return sanitize(str(name)[:_MAX_NAME_LENGTH])


def from_text(text: str | None) -> Any:
    """Stored JSON. A number with more digits than Python will read stays text."""
    return _decoder.decode(text or "null")


def first_id(seconds: float) -> str:
    """Every id from this time on sorts at or after this one, since an id starts with its time."""
    return f"{max(0, min(int(seconds * 1e9), 2**63)):016x}"


def in_partition(key: str | None) -> tuple[str, ...]:
    """Return SQL for a partition's records, and its parameters. None stands for all records."""
    if key is None:
        return ("1 = 1",)
    return ("partition_key = ?", key) if key else ("partition_key IS NULL",)


def time_of(record_id: str) -> float:
    return int(record_id[:16], 16) / 1e9


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _encoded(columns: dict[str, Any]) -> list[Any]:
    values = [*map(columns.get, COLUMNS if "llm_result" in columns else RULE_COLUMNS)]
    for index, convert in _CONVERTERS:
        if index < len(values) and values[index] is not None:
            values[index] = convert(values[index])
    return values


def _json(data: object) -> str:
    encoded = encode(data)
    if len(encoded) > MAX_FIELD_BYTES:
        return f'"[{len(encoded)} bytes: over the limit of {MAX_FIELD_BYTES >> 20} MB]"'
    return encoded.decode()


def _text(text: object) -> str:
    return sanitize(str(text))


def _number(score: Any) -> float | None:
    try:
        return float(score) if math.isfinite(score) else None
    except (TypeError, ValueError, OverflowError):
        return None


# The other columns are stored as they are.
_CONVERTERS = [
    (COLUMNS.index(column), convert)
    for columns, convert in [
        (_JSON_COLUMNS, _json),
        (("rule", "model", "models"), stored_name),
        (("detail", "traceback"), _text),
        (("score",), _number),
    ]
    for column in columns
]


def _redacted(columns: dict[str, Any], redact: Redact) -> dict[str, Any]:
    """Return the columns with content, as `redact` leaves them. The others cannot change."""
    values, name = _encoded(columns), columns["decision"]
    try:
        kept = snapshot({**redact(to_json(values) | {"filled": None})})
        if filled := columns.get("filled"):  # Shown as the model's answer, which is what it is.
            shown = to_json(values) | {"llm_value": snapshot(filled[0]), "filled": None}
            left = snapshot(redact(shown).get("llm_value"))
            kept["filled"] = [left] if left is not None or filled == [None] else []
        if ruling := columns.get("ruling"):  # Its value is shown where a `redact` looks for one.
            own = redact(to_json(values) | {"rule_value": snapshot(ruling["value"])})
            kept["ruling"] = ruling | {"value": snapshot(own.get("rule_value"))}
        # An answer may repeat what was taken out of the input. A choice of its type is no secret.
        schema = columns["deployment"].answer_schema
        removed = {
            t for t in quotes.removed_from(columns["input"], kept.get("input")) if t not in schema
        }
        for field in ("rule_value", "llm_value", "divergence", "ruling", "filled"):
            kept[field] = quotes.masked(kept.get(field), removed)
    except Exception as error:
        # Only the type: the message may quote the very data that was to be hidden.
        warn(
            (name, "redact"),
            f"redact of {name!r} failed with {type(error).__name__}, so records are stored without "
            "their content. It must take a dict and return a dict.",
        )
        kept = {"input": _WITHHELD, "tags": tags.digests(columns["id"], columns["tags"] or {})}
    if columns.get("llm_value") is not None and kept.get("llm_value") is None:
        kept["filled"] = []  # Or it would pass for the answer None.
    divergence, attempts = kept.get("divergence"), kept.get("attempts")
    return {
        name: kept.get(name)
        for name in ("input", "rule_value", "ruling", "llm_value", "filled", "traceback")
    } | {
        "tags": kept.get("tags") or None,
        "differences": divergence.get("details") if isinstance(divergence, dict) else None,
        "attempts": attempts if isinstance(attempts, list) else [],
        # Empty, not NULL, where there was one: failures are found by their having a detail.
        "detail": kept.get("detail") or (None if columns.get("detail") is None else ""),
    }
