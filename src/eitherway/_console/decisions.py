"""The overview, and one decision's page."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response

from eitherway._base import settings
from eitherway._base.labels import Mode
from eitherway._console import charts
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, Period, PeriodName
from eitherway._console.records import Name, find
from eitherway._console.templating import link
from eitherway._evidence import standings
from eitherway._evidence.alarms import alarms
from eitherway._evidence.bill import bill
from eitherway._evidence.summary import summarise
from eitherway._store import counts, feedback
from eitherway._store.connection import with_store
from eitherway._store.queries import Selection
from eitherway._store.sql import Sql
from eitherway.plugin import render

router = APIRouter()

_MODES: dict[Mode, str] = {
    "auto": "Ask the model when the rule is unsure.",
    "rule": "Never ask the model.",
    "llm": "Always ask, and serve its answer.",
    "hybrid": "Like llm, and also show divergences to the user.",
    "shadow": "Serve the rule, and compare in the background.",
}
_MAX_LATEST_CALLS = 8
_MAX_RULES = 200


@router.get("/")
def overview(request: Request, period: PeriodName = "7d") -> Response:
    report = with_store(request.app.state.store, lambda sql: _report(sql, None, PERIODS[period]))
    return render(request, "overview.html", **report)


@router.get("/decision")
def decision(request: Request, name: Name, period: PeriodName = "7d") -> Response:
    report = with_store(request.app.state.store, lambda sql: _report(sql, name, PERIODS[period]))
    if name not in report["names"]:
        raise HTTPException(404, f"The log has no decision named {name!r}.")
    current, changes = with_store(request.app.state.store, lambda sql: standings.report(sql, name))
    card = next(iter(report["cards"]), None)
    rules = sorted(card["summary"].rules.values(), key=lambda rule: -rule.calls) if card else []
    return render(
        request,
        "decision.html",
        **report,
        name=name,
        card=card,
        rules=rules[:_MAX_RULES],
        max_rules=_MAX_RULES,
        standings=current,
        standing_changes=changes,
        scores=card and charts.scores(card["summary"].scores),
        mode_choices=_MODES,
        forced=settings.current().mode,
        latest=find(request, Selection(decision=name), _MAX_LATEST_CALLS),
        failed=find(request, Selection(decision=name, model_failed=True), _MAX_LATEST_CALLS),
    )


@router.post("/mode")
def set_mode(
    request: Request,
    name: Annotated[Name, Form()],
    mode: Annotated[Mode | Literal["unset"], Form()],
    period: Annotated[PeriodName, Form()] = "7d",
) -> Response:
    chosen = None if mode == "unset" else mode
    with_store(request.app.state.store, lambda sql: feedback.set_mode(sql, name, chosen))
    return redirect_to(link("/decision", name=name, period=period, saved=1) + "#mode")


def _report(sql: Sql, name: str | None, period: Period) -> dict[str, Any]:
    summaries = summarise(sql, name, period.starts().start, period.span)
    prices = feedback.prices(sql)
    return {
        "period": period,
        "periods": PERIODS.values(),
        "names": counts.decisions(sql),
        "modes": feedback.modes(sql),
        "dropped": counts.dropped(sql),
        "alarms": alarms(summaries, settings.current().override_limit),
        "cards": [
            {"summary": s, "bill": bill(s, prices), "volume": charts.volume(s, period)}
            for s in sorted(summaries, key=lambda summary: -summary.calls)
        ],
    }
