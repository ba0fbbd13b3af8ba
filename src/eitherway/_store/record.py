"""One call's record: as the caller hands it over, as a row, and as the JSON that users see."""

import json
import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from eitherway._base.jsonable import encode, sanitize, snapshot
from eitherway._base.labels import SKIPS, Mode, Reason, Source, Trust
from eitherway._base.notices import warn

Row = tuple[Any, ...]
Redact = Callable[[dict[str, Any]], dict[str, Any]]

MAX_FIELD_BYTES = 16 * 2**20
_MAX_LABEL_LENGTH = 200  # Labels are indexed, and PostgreSQL bounds an index entry.
_WITHHELD = "[withheld: redact failed]"


class ModelPart(NamedTuple):
    """What came of consulting the model."""

    model: str | None
    llm_result: str
    """`answered`, or why it did not. In the background this differs from the call's reason."""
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


class Record(NamedTuple):
    """Its values are snapshots, so it can wait for the writer while the originals change."""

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
    consulted: ModelPart | None
    redact: Redact | None


RULE_COLUMNS = Record._fields[:-2]
COLUMNS = RULE_COLUMNS + ModelPart._fields
_MODE, _REASON = COLUMNS.index("mode"), COLUMNS.index("reason")
_decoder = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits)
_JSON_COLUMNS = ("input", "rule_value", "tags", "llm_value", "differences", "attempts")
_LABELS_AND_FIGURES = [key for key in RULE_COLUMNS[2:] if key not in _JSON_COLUMNS]
_USAGE = ("calls", "input_tokens", "output_tokens")


def to_row(record: Record) -> Row:
    """Values for `RULE_COLUMNS`, or for all `COLUMNS` if the model was consulted."""
    if record.redact:
        record = _redacted(record, record.redact)
    return _encoded(record)


def to_json(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row as `export` writes it and `redact` receives it."""
    data = {column: from_text(row.get(column)) for column in _JSON_COLUMNS}
    divergence = None
    if row.get("agrees") is not None:
        divergence = {
            "agrees": row["agrees"],
            "surface": row["surface"],
            "details": data["differences"] or {},
        }
    consulted = row.get("calls") is not None
    return {
        "id": row["id"],
        "created_at": timestamp(row["created_at"]),
        **{key: row[key] for key in _LABELS_AND_FIGURES},
        "tags": data["tags"] or {},
        "input": data["input"],
        "rule_value": data["rule_value"],
        "llm_value": data["llm_value"],
        "divergence": divergence,
        **{key: row.get(key) for key in ("model", "llm_result", "llm_elapsed")},
        "usage": {key: row[key] if consulted else 0 for key in _USAGE},
        "attempts": data["attempts"] or [],
        "detail": row.get("detail"),
        "traceback": row.get("traceback"),
    }


def is_completion(row: Row) -> bool:
    """A shadow or audited call is logged at once, and this row completes it."""
    return len(row) > len(RULE_COLUMNS) and (row[_MODE] == "shadow" or row[_REASON] in SKIPS)


def stored_name(name: object) -> str:
    """A rule's or a model's name, as the store can hold it."""
    return sanitize(str(name)[:_MAX_LABEL_LENGTH])


def from_text(text: str | None) -> Any:
    """Stored JSON. A number with more digits than Python will read stays text."""
    return _decoder.decode(text or "null")


def first_id(seconds: float) -> str:
    """Every id from this time on sorts at or after this one, since an id starts with its time."""
    return f"{max(0, min(int(seconds * 1e9), 2**63)):016x}"


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _encoded(record: Record) -> Row:
    row = (
        record.id,
        record.created_at,
        record.decision,
        record.version,
        record.mode,
        record.source,
        record.reason,
        stored_name(record.rule),
        record.trust,
        None if record.score is None else _number(record.score),
        record.elapsed,
        record.compare_chance,
        record.basis,
        _json(record.input),
        _json(record.rule_value),
        _json(record.tags),
    )
    part = record.consulted
    if part is None:
        return row
    return (
        *row,
        part.model and stored_name(part.model),
        part.llm_result,
        part.llm_elapsed,
        _json(part.llm_value),
        part.agrees,
        part.surface,
        _json(part.differences),
        part.calls,
        part.input_tokens,
        part.output_tokens,
        _json(part.attempts),
        _text(part.detail),
        _text(part.traceback),
    )


def _json(data: object) -> str | None:
    if data is None:
        return None
    encoded = encode(data)
    if len(encoded) > MAX_FIELD_BYTES:
        return f'"[{len(encoded)} bytes: over the limit of {MAX_FIELD_BYTES >> 20} MB]"'
    return encoded.decode()


def _text(text: object) -> str | None:
    return None if text is None else sanitize(str(text))


def _number(score: Any) -> float | None:
    try:
        return float(score) if math.isfinite(score) else None
    except (TypeError, ValueError, OverflowError):
        return None


def _redacted(record: Record, redact: Redact) -> Record:
    """The record with its content as `redact` leaves it. Labels and figures cannot change."""
    shown = to_json(dict(zip(COLUMNS, _encoded(record), strict=False)))
    try:
        kept = redact(shown)
        if not isinstance(kept, dict):
            raise TypeError("it must return the record")
        return _with_content(record, snapshot(kept))
    except Exception as error:
        # Only the type: the message may quote the very data that was to be hidden.
        warn(
            (record.decision, "redact"),
            f"redact of {record.decision!r} failed with {type(error).__name__}, so records are "
            "stored without their content. It must take a dict and return a dict.",
        )
        return _with_content(record, {"input": _WITHHELD})


def _with_content(record: Record, kept: dict[str, Any]) -> Record:
    divergence, attempts = kept.get("divergence"), kept.get("attempts")
    part = record.consulted and record.consulted._replace(
        llm_value=kept.get("llm_value"),
        differences=divergence.get("details") if isinstance(divergence, dict) else None,
        attempts=attempts if isinstance(attempts, list) else [],
        detail=kept.get("detail"),
        traceback=kept.get("traceback"),
    )
    return record._replace(
        input=kept.get("input"),
        rule_value=kept.get("rule_value"),
        tags=kept.get("tags") or None,
        consulted=part,
    )
