"""The queue of divergences, and one record's page."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import StringConstraints

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.jsonable import decode
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text
from eitherway._batch.answers import AnswerReader, listed_answers
from eitherway._console.differences import ABSENT, MAX_FIELDS, side_by_side
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, PeriodName
from eitherway._files.numbers import NumberColumn
from eitherway._reports.cost import with_costs
from eitherway._reports.decision import read_headlines
from eitherway._reports.summary import Summary
from eitherway._store import counts, deployments, feedback
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.feedback import Verdict
from eitherway._store.prices import read_prices
from eitherway._store.queries import Logged, Selection, read_records
from eitherway.plugin import render

router = APIRouter()

Name = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]

_PAGE_SIZE = 20
_VERDICTS: dict[Verdict, str] = {
    "rule": "The rule was right",
    "model": "The model was right",
    "neither": "Neither",
}


def _choices(codec: AnswerCodec) -> dict[str, str]:
    """Return the text of each possible answer by its JSON, or nothing if answers are typed."""
    return {key: "None" if key == "null" else as_text(decode(key)) for key in listed_answers(codec)}


def _editable(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


_COMPARISON_CONTEXT = {
    "choices_of": _choices,
    "editable": _editable,
    "side_by_side": side_by_side,
    "absent": ABSENT,
    "max_fields": MAX_FIELDS,
    "verdicts": _VERDICTS,
}


def find(request: Request, selection: Selection, newest: int) -> list[dict[str, Any]]:
    return list(read_records(request.app.state.store, selection, newest=newest))


def codecs(request: Request) -> Callable[[str], AnswerCodec]:
    """Return a function that reads each decision's codec once for this request."""
    store = request.app.state.store
    return cache(lambda name: read_store(store, partial(deployments.codec, decision=name)))


@router.get("/divergences")
def divergences(
    request: Request,
    decision: Name = "",
    rule: Name = "",
    verdict: Verdict | Literal["open", "any"] = "open",
    period: PeriodName | Literal[""] = "",
    before: Name = "",
    judged: Name = "",
) -> Response:
    """`judged` is the record whose verdict has just changed. It keeps its place."""
    since = PERIODS[period].start if period else 0
    names, differed, verdicts, (rule_names, _) = read_store(
        request.app.state.store,
        lambda sql: (
            counts.decisions(sql),
            counts.divergences(sql, since),
            feedback.count_verdicts(sql, since),
            counts.names(sql, decision),
        ),
    )
    rule = rule if rule in rule_names else ""  # The form kept another decision's rule.

    def total(rows: list[Any]) -> int:
        return sum(row[-1] for row in rows if decision in ("", row[0]) and rule in ("", row[1]))

    selection = Selection(
        kinds=("differed",),
        decision=decision,
        rule=rule,
        verdict=None if verdict == "any" else verdict,
        even_if_judged=judged,
        since=since,
        before_id=before,
    )
    found = find(request, selection, _PAGE_SIZE + 1)
    return render(
        request,
        "divergences.html",
        **_COMPARISON_CONTEXT,
        codec_of=codecs(request),
        records=found[:_PAGE_SIZE],
        older=found[_PAGE_SIZE - 1]["id"] if len(found) > _PAGE_SIZE else None,
        filters={"decision": decision, "rule": rule, "verdict": verdict, "period": period},
        periods=PERIODS,
        before=before,
        has_divergences=bool(differed or period),
        names=names,
        rule_names=sorted({r for name, r, _ in differed if decision in ("", name)} | {rule} - {""}),
        differed=total(differed),
        reviewed=total(verdicts),
    )


@router.get("/records/{record_id}")
def record(request: Request, record_id: Name) -> Response:
    found = _require_record(request, record_id)
    prices, (headlines,) = read_store(
        request.app.state.store,
        lambda sql: (read_prices(sql), read_headlines(sql, [Summary(found["decision"])])),
    )
    return render(
        request,
        "record.html",
        **_COMPARISON_CONTEXT,
        record=with_costs(found, prices),
        has_rule=headlines.has_rule,
        relied_on=_relied_on(request, found),
        codec_of=codecs(request),
    )


def _require_record(request: Request, record_id: str) -> Logged:
    if found := find(request, Selection(id=record_id), 1):
        return found[0]
    raise HTTPException(404, "There is no such record. It may have been pruned or forgotten.")


def _relied_on(request: Request, record: Logged) -> list[Logged | None]:
    """Return the records whose labels gave this one's answer, with None for any since removed."""
    ids = (record["correction"] or {}).get("labels") or []
    return [next(iter(find(request, Selection(id=one), 1)), None) for one in ids[:_PAGE_SIZE]]


@router.post("/records/{record_id}/answer")
def set_right_answer(
    request: Request,
    record_id: Name,
    choice: Annotated[str, Form()] = "",
    typed: Annotated[str, Form()] = "",
    back: Annotated[str, Form()] = "/calls",
) -> Response:
    """Store the right answer as an override. `choice` is JSON, and `typed` is as in a cell.

    A person opens a record because it looks wrong, so a new label here would bias accuracy.
    """
    found = _require_record(request, record_id)
    store, name = request.app.state.store, found["decision"]
    answer = _read_answer(codecs(request)(name), choice, typed)
    if found["labelled_at"]:  # The old label would outrank the override.
        with_store(store, lambda sql: feedback.add_labels(sql, name, {record_id: answer}))
    with_store(store, lambda sql: feedback.add_override(sql, record_id, name, answer))
    return redirect_to(back)


def _read_answer(codec: AnswerCodec, choice: str, typed: str) -> str:
    """Return the answer as JSON to store. Raises `Problem` if it is not of the decision's type."""
    if choice in _choices(codec):
        return choice
    if not (text := typed.replace("\r\n", "\n").strip()):  # Browsers send line breaks as CRLF.
        raise Problem("Give the right answer. If its choices have changed, reload the page.")
    return AnswerReader(codec, NumberColumn((), decimal=".")).from_cell(text)


@router.post("/records/{record_id}/verdict")
def set_verdict(
    request: Request,
    record_id: Name,
    verdict: Annotated[Verdict | Literal["none"], Form()],
    back: Annotated[str, Form()] = "/divergences",
) -> Response:
    chosen = None if verdict == "none" else verdict
    store = request.app.state.store
    if not with_store(store, lambda sql: feedback.set_verdict(sql, record_id, chosen)):
        raise HTTPException(404, "There is no such divergence. It may have been pruned.")
    return redirect_to(back)
