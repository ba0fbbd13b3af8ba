"""The overview, and one decision's page."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import TypeAdapter, ValidationError

from eitherway._base import settings
from eitherway._base.labels import Mode
from eitherway._console import charts
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, Period, PeriodName
from eitherway._console.records import Name, find
from eitherway._console.templating import link
from eitherway._evidence import rollouts, standings
from eitherway._evidence.alarms import alarms
from eitherway._evidence.bill import bill, by_model
from eitherway._evidence.summary import summarise
from eitherway._store import budgets, controls, counts, feedback, tags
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
_PAUSE = TypeAdapter(dict[str, str])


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
    stored = report["controls"].get(name, controls.NONE)
    groups, bypasses = with_store(
        request.app.state.store,
        lambda sql: (
            stored.rollout and rollouts.groups(sql, stored.rollout),
            rollouts.bypasses(sql, name, stored),
        ),
    )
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
        stored=stored,
        groups=groups,
        max_group_calls=rollouts.MAX_CALLS,
        bypasses=bypasses,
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
    with_store(request.app.state.store, lambda sql: controls.set_mode(sql, name, chosen))
    return redirect_to(link("/decision", name=name, period=period, saved=1) + "#mode")


@router.post("/pause")
def pause(
    request: Request,
    name: Annotated[Name, Form()],
    tag: Annotated[str, Form(max_length=1000)] = "",
    period: Annotated[PeriodName, Form()] = "7d",
) -> Response:
    key, equals, value = (part.strip() for part in tag.partition("="))
    wanted = tags.parse([key + equals + value] if tag.strip() else [])
    with_store(request.app.state.store, lambda sql: controls.pause(sql, name, wanted))
    return redirect_to(link("/decision", name=name, period=period))


@router.post("/resume")
def resume(
    request: Request,
    name: Annotated[Name, Form()],
    paused: Annotated[str, Form()],
    back: Annotated[str, Form()] = "/",
) -> Response:
    """`paused` is the pause's tags as JSON, so that a stale page cannot end another pause."""
    try:
        wanted = _PAUSE.validate_json(paused)
    except ValidationError:
        raise HTTPException(400, "That is not a pause. Reload the page.") from None
    with_store(request.app.state.store, lambda sql: controls.resume(sql, name, wanted))
    return redirect_to(back)


def _report(sql: Sql, name: str | None, period: Period) -> dict[str, Any]:
    summaries = summarise(sql, name, period.starts().start, period.span)
    prices = feedback.prices(sql)
    return {
        "period": period,
        "periods": PERIODS.values(),
        "names": counts.decisions(sql),
        "controls": controls.read(sql),
        "balances": budgets.balances(sql),
        "dropped": counts.dropped(sql),
        "alarms": alarms(summaries, settings.current().override_limit),
        "cards": [
            {
                "summary": s,
                "bill": bill(s, prices),
                "models": by_model(s, prices),
                "volume": charts.volume(s, period),
            }
            for s in sorted(summaries, key=lambda summary: -summary.calls)
        ],
    }
