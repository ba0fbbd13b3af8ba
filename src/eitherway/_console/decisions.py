"""The overview, and one decision's page."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import TypeAdapter, ValidationError

from eitherway._base import settings
from eitherway._base.vocabulary import Mode
from eitherway._console import charts, periods
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, PeriodName
from eitherway._console.records import Name, find
from eitherway._console.templating import link
from eitherway._reports import accuracy, rollouts, standings
from eitherway._reports import learner as learner_report
from eitherway._reports.alarms import alarms
from eitherway._reports.bill import bill, by_model
from eitherway._reports.contradictions import contradictions
from eitherway._reports.summary import Summary, summarise
from eitherway._store import budgets, controls, counts, tags, typos, volume
from eitherway._store.db.connection import read_store
from eitherway._store.db.sql import Sql
from eitherway._store.live.last_seen import change_controls
from eitherway._store.prices import read_prices
from eitherway._store.queries import Logged, Selection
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
def overview(request: Request, period: PeriodName | None = None) -> Response:
    report = read_store(request.app.state.store, lambda sql: _report(sql, None, period))
    return render(request, "overview.html", **report)


@router.get("/decision")
def decision(request: Request, name: Name, period: PeriodName | None = None) -> Response:
    report = read_store(request.app.state.store, lambda sql: _report(sql, name, period))
    if name not in report["names"]:
        raise HTTPException(404, f"The log has no decision named {name!r}.")
    card, since = next(iter(report["cards"]), None), report["period"].start
    summary = card["summary"] if card else Summary(name)
    stored = report["controls"].get(name, controls.NONE)
    return render(
        request,
        "decision.html",
        **report,
        **read_store(request.app.state.store, lambda sql: _details(sql, summary, since, stored)),
        name=name,
        card=card,
        rules=sorted(summary.rules.values(), key=lambda rule: -rule.calls)[:_MAX_RULES],
        max_rules=_MAX_RULES,
        scores=charts.scores(summary.scores),
        stored=stored,
        max_group_calls=rollouts.MAX_CALLS,
        max_compared=accuracy.MAX_COMPARED,
        mode_choices=_MODES,
        forced=settings.current().mode,
        latest=find(request, Selection(decision=name), _MAX_LATEST_CALLS),
        failed=_latest_failures(request, summary, since),
    )


@router.post("/mode")
def set_mode(
    request: Request,
    name: Annotated[Name, Form()],
    mode: Annotated[Mode | Literal["unset"], Form()],
    period: Annotated[PeriodName, Form()] = "7d",
) -> Response:
    chosen = None if mode == "unset" else mode
    ended = change_controls(
        request.app.state.store, lambda sql: controls.set_mode(sql, name, chosen)
    )
    page = link("/decision", name=name, period=period, saved=1, ended_rollout=int(ended))
    return redirect_to(f"{page}#mode")


@router.post("/pause")
def pause(
    request: Request,
    name: Annotated[Name, Form()],
    tag: Annotated[str, Form(max_length=1000)] = "",
    period: Annotated[PeriodName, Form()] = "7d",
    force: Annotated[bool, Form()] = False,
) -> Response:
    wanted = tags.parse_one(tag)
    check = partial(typos.check_tags, decision=name, wanted=wanted)
    if not force and (unknown := read_store(request.app.state.store, check)):
        page = render(
            request, "unknown_tag.html", name=name, period=period, wanted=wanted, unknown=unknown
        )
        page.status_code = 400
        return page
    change_controls(request.app.state.store, lambda sql: controls.pause(sql, name, wanted))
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
    change_controls(request.app.state.store, lambda sql: controls.resume(sql, name, wanted))
    return redirect_to(back)


def _details(sql: Sql, summary: Summary, since: int, stored: controls.Controls) -> dict[str, Any]:
    current, changes = standings.report(sql, summary.name)
    labels = accuracy.report(sql, summary.name, since, summary.compared)
    learner = learner_report.report(sql, summary, since, bill(summary, read_prices(sql)), labels)
    over_time = volume.read(sql, summary.name, since, summary.calls) if learner else None
    return {
        "learner": learner,
        "learned_share": over_time and charts.learned_share(over_time),
        "standings": current,
        "standing_changes": changes,
        "labels": labels,
        "contradictions": contradictions(sql, summary.name, current, labels),
        "groups": stored.rollout and rollouts.groups(sql, stored.rollout),
        "bypasses": rollouts.bypasses(sql, summary.name, stored),
    }


def _latest_failures(request: Request, summary: Summary, since: int) -> list[Logged]:
    """By their index, unless that lacks some, as where 0.1.0 stored a redacted `detail`."""
    selection = Selection(decision=summary.name, since=since, kinds=("has_detail",))
    found = find(request, selection, _MAX_LATEST_CALLS)
    if len(found) < min(_MAX_LATEST_CALLS, summary.fallbacks.total()):
        return find(request, replace(selection, kinds=("model_failed",)), _MAX_LATEST_CALLS)
    return found


def _report(sql: Sql, name: str | None, chosen: PeriodName | None) -> dict[str, Any]:
    period = PERIODS[chosen] if chosen else periods.fitting(volume.extent(sql, name))
    summaries = summarise(sql, name, period.start)
    prices = read_prices(sql)
    return {
        "period": period,
        "periods": PERIODS.values(),
        "names": typos.known_decisions(sql),
        "controls": controls.read(sql),
        "balances": budgets.balances(sql),
        "dropped": counts.dropped(sql),
        "alarms": alarms(summaries, settings.current().override_limit),
        "cards": [
            {
                "summary": s,
                "bill": bill(s, prices),
                "models": by_model(s, prices),
                "volume": charts.volume(volume.read(sql, s.name, period.start, s.calls)),
            }
            for s in sorted(summaries, key=lambda summary: -summary.calls)
        ],
    }
