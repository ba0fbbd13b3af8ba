"""Issue reports, each a JSON file in the data folder."""

import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from eitherway.apps.compose._corpus.entries import in_words
from eitherway.plugin import Problem, data_folder

Reporter = Literal["llm", "user", "auto"]
Type = Literal["bug", "training-gap", "protocol-gap", "ux-feedback"]
Severity = Literal["nit", "drift", "blocker"]
Owner = Literal["synthesis", "retrieval", "validator", "chunk-corpus", "mcp-protocol", "unknown"]

_FORMAT = 1
_LONGEST_INLINE_TRACE, _LONGEST_TRACE = 200_000, 10 * 2**20


class Issue(BaseModel):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    body: Annotated[str, StringConstraints(max_length=20_000)] = ""
    reporter: Reporter
    type: Type = "bug"
    severity: Severity = "drift"
    owner: Owner = "unknown"


def report(trace: object = None, **given: Any) -> dict[str, Any]:
    """Gives the record, with the `file` that holds it."""
    try:
        issue = Issue(**given)
    except ValidationError as error:
        raise Problem(" ".join(in_words(error))) from None
    now = datetime.now(UTC)
    issue_id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond:06}-{secrets.token_hex(3)}"
    record = {"format": _FORMAT, "id": issue_id, "created_at": now.isoformat(timespec="seconds")}
    record |= issue.model_dump()
    size = len(traced := json.dumps(trace))
    if size > _LONGEST_TRACE:
        raise Problem(f"The trace is over the limit of {_LONGEST_TRACE >> 20} MB. Shorten it.")
    if size > _LONGEST_INLINE_TRACE:
        record["trace_file"] = _write(f"{issue_id}.trace.json", traced).name
    else:
        record["trace"] = trace
    return record | {"file": str(_write(f"{issue_id}.json", json.dumps(record, indent=2)))}


def stored() -> tuple[list[dict[str, Any]], list[Path]]:
    """The records, newest first and without their traces, and the files that hold none."""
    records, unreadable = [], []
    for file in sorted(folder().glob("*.json"), reverse=True):
        if file.name.endswith(".trace.json"):
            continue
        try:
            record = json.loads(file.read_bytes())
            if record["format"] > _FORMAT:
                raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
            issue = Issue.model_validate(record).model_dump()
            when = {"id": record["id"], "created_at": record["created_at"]}
            records.append(when | issue | {"file": str(file)})
        except (OSError, ValueError, KeyError, TypeError):
            unreadable.append(file)
    return records, unreadable


def folder() -> Path:
    issues = data_folder("compose") / "issues"
    issues.mkdir(exist_ok=True)
    return issues


def _write(name: str, text: str) -> Path:
    draft = folder() / f"{name}.tmp"
    draft.write_text(text, encoding="utf-8")
    return draft.replace(draft.with_name(name))
