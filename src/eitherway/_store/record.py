"""One call's record: as the caller hands it over, as a row, and as the JSON that users see."""

import json
import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any, NamedTuple

from eitherway._base.jsonable import encode, sanitize, snapshot
from eitherway._base.notices import warn
from eitherway._base.vocabulary import Mode, ModeSetBy, Reason, Source, Trust
from eitherway._store import quotes, tags
from eitherway._store.deployments import Deployment
from eitherway._store.replies import CachedReply

Redact = Callable[[dict[str, Any]], dict[str, Any]]

TOKEN_MEASURES = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
MAX_FIELD_BYTES = 16 * 2**20
_MAX_NAME_LENGTH = 200  # Names are indexed, and PostgreSQL bounds an index entry.
_WITHHELD = "[withheld: redact failed]"


class ModelPart(NamedTuple):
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
    confidence: float | None = None
    usage_by_model: Any = None
    """`requests` and the `TOKEN_MEASURES` of each model, if several were used or a cache was."""
    models: str | None = None
    """The list that `model` was one of, or else the same name. None in older records."""


class Record(NamedTuple):
    """A field for each column. Values are snapshots, so the originals are free to change."""

    id: str
    created_at: float
    decision: str
    version: str | None
    mode: Mode
    source: Source
    reason: Reason
    rule: str
    trust: Trust
    score: float | None
    elapsed: float
    compare_chance: float
    basis: str
    input: Any
    rule_value: Any
    tags: Any
    mode_set_by: ModeSetBy | None
    """None for the decorator, or for a stored mode with no roll-out."""
    model_part: ModelPart | None
    in_background: bool
    """If so, it is logged twice: at once, and again when background work adds `model_part`."""
    redact: Redact | None
    replies: Sequence[CachedReply] = ()
    """For the cache, stored with the record so that removing it removes them."""
    deployment: Deployment | None = None


class Row(NamedTuple):
    values: Sequence[Any]
    """For `RULE_COLUMNS`, or for all `COLUMNS` if the model was asked."""
    is_completion: bool = False
    """Whether it adds background work's result to a row that was stored earlier."""
    replies: Sequence[CachedReply] = ()
    deployment: Deployment | None = None


RULE_COLUMNS = Record._fields[: Record._fields.index("model_part")]
COLUMNS = RULE_COLUMNS + ModelPart._fields
_JSON_COLUMNS = (
    "input",
    "rule_value",
    "tags",
    "llm_value",
    "differences",
    "attempts",
    "usage_by_model",
)
_USAGE_COLUMNS = ("calls", "input_tokens", "output_tokens")

_decoder = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits)


def to_row(record: Record) -> Row:
    if record.redact:
        record = _redacted(record, record.redact)
    is_completion = record.in_background and record.model_part is not None
    return Row(_encoded(record), is_completion, record.replies, record.deployment)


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


def time_of(record_id: str) -> float:
    return int(record_id[:16], 16) / 1e9


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _encoded(record: Record) -> list[Any]:
    values = [*record[: len(RULE_COLUMNS)], *(record.model_part or ())]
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


def _redacted(record: Record, redact: Redact) -> Record:
    """The record with its content as `redact` leaves it. Labels and figures cannot change."""
    shown = to_json(_encoded(record))
    try:
        kept = redact(shown)
        if not isinstance(kept, dict):
            raise TypeError("it must return the record")
        return _with_content(record, _without_quotes(record, snapshot(kept)))
    except Exception as error:
        # Only the type: the message may quote the very data that was to be hidden.
        warn(
            (record.decision, "redact"),
            f"redact of {record.decision!r} failed with {type(error).__name__}, so records are "
            "stored without their content. It must take a dict and return a dict.",
        )
        digests = tags.digests(record.id, record.tags or {})
        return _with_content(record, {"input": _WITHHELD, "tags": digests})


def _without_quotes(record: Record, kept: dict[str, Any]) -> dict[str, Any]:
    """An answer may repeat what was taken out of the input. A choice of its type is no secret."""
    schema = record.deployment.answer_schema if record.deployment else ""
    removed = {t for t in quotes.removed_from(record.input, kept.get("input")) if t not in schema}
    answers = ("rule_value", "llm_value", "divergence") if removed else ()
    return kept | {field: quotes.masked(kept.get(field), removed) for field in answers}


def _with_content(record: Record, kept: dict[str, Any]) -> Record:
    divergence, attempts = kept.get("divergence"), kept.get("attempts")
    part = record.model_part and record.model_part._replace(
        llm_value=kept.get("llm_value"),
        differences=divergence.get("details") if isinstance(divergence, dict) else None,
        attempts=attempts if isinstance(attempts, list) else [],
        # Empty, not NULL, where there was one: failures are found by their having a detail.
        detail=kept.get("detail") or (None if record.model_part.detail is None else ""),
        traceback=kept.get("traceback"),
    )
    return record._replace(
        input=kept.get("input"),
        rule_value=kept.get("rule_value"),
        tags=kept.get("tags") or None,
        model_part=part,
    )
