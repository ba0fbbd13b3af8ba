"""The queue of divergences, and one record's page."""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import StringConstraints

from eitherway._base.answer_codec import AnswerCodec
from eitherway._console.differences import ABSENT, MAX_FIELDS, side_by_side
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, PeriodName
from eitherway._reports.cost import with_costs
from eitherway._store import counts, deployments, feedback
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.feedback import Verdict
from eitherway._store.prices import read_prices
from eitherway._store.queries import Selection, read_records
from eitherway.plugin import render

router = APIRouter()

Name = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]

_PAGE_SIZE = 20
_VERDICTS: dict[Verdict, str] = {
    "rule": "The rule was right",
    "model": "The model was right",
    "neither": "Neither",
}
_COMPARISON_CONTEXT = {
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
    found = find(request, Selection(id=record_id), 1)
    if not found:
        raise HTTPException(404, "There is no such record. It may have been pruned or forgotten.")
    priced = with_costs(found[0], read_store(request.app.state.store, read_prices))
    return render(
        request, "record.html", **_COMPARISON_CONTEXT, record=priced, codec_of=codecs(request)
    )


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
