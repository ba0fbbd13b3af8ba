"""Issue reports, each a JSON file in the data folder."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from eitherway.apps.compose._corpus.entries import error_messages
from eitherway.apps.compose._storage import write_private
from eitherway.plugin import Problem, data_folder

Reporter = Literal["llm", "user", "auto"]
Type = Literal["bug", "training-gap", "protocol-gap", "ux-feedback"]
Severity = Literal["nit", "drift", "blocker"]
Owner = Literal["synthesis", "retrieval", "validator", "chunk-corpus", "mcp-protocol", "unknown"]

_FORMAT = 1
_MAX_INLINE_TRACE_BYTES, _MAX_TRACE_BYTES = 200_000, 10 * 2**20


class Issue(BaseModel):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    body: Annotated[str, StringConstraints(max_length=20_000)] = ""
    reporter: Reporter
    type: Type = "bug"
    severity: Severity = "drift"
    owner: Owner = "unknown"


def report(trace: object = None, **fields: Any) -> dict[str, Any]:
    """Stores an issue and returns its record, with the path in `file`."""
    try:
        issue = Issue(**fields)
    except ValidationError as error:
        raise Problem(" ".join(error_messages(error))) from None
    now = datetime.now(UTC)
    issue_id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond:06}-{secrets.token_hex(3)}"
    record = {"format": _FORMAT, "id": issue_id, "created_at": now.isoformat(timespec="seconds")}
    record |= issue.model_dump()
    size = len(trace_json := json.dumps(trace))
    if size > _MAX_TRACE_BYTES:
        raise Problem(f"The trace is over the limit of {_MAX_TRACE_BYTES >> 20} MB. Shorten it.")
    if size > _MAX_INLINE_TRACE_BYTES:
        record["trace_file"] = write_private(folder() / f"{issue_id}.trace.json", trace_json).name
    else:
        record["trace"] = trace
    file = write_private(folder() / f"{issue_id}.json", json.dumps(record, indent=2))
    return record | {"file": str(file)}


def read_all() -> tuple[list[dict[str, Any]], list[Path]]:
    """Returns the records, newest first and without traces, and the unreadable files."""
    records, unreadable = [], []
    for file in sorted(folder().glob("*.json"), reverse=True):
        if file.name.endswith(".trace.json"):
            continue
        try:
            record = json.loads(file.read_bytes())
            if record["format"] > _FORMAT:
                raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
            issue = Issue.model_validate(record).model_dump()
            header = {"id": record["id"], "created_at": record["created_at"]}
            records.append(header | issue | {"file": str(file)})
        except (OSError, ValueError, KeyError, TypeError):
            unreadable.append(file)
    return records, unreadable


def folder() -> Path:
    issues = data_folder("compose") / "issues"
    issues.mkdir(mode=0o700, exist_ok=True)
    return issues
