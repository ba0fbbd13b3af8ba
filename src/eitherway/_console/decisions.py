"""The overview, and one decision's page."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import TypeAdapter, ValidationError

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Mode
from eitherway._console import charts, periods
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, PeriodName
from eitherway._console.records import Name, find
from eitherway._console.templating import link
from eitherway._reports import accuracy, rollouts
from eitherway._reports.decision import read_headlines, read_report
from eitherway._reports.summary import Summary, summarise
from eitherway._store import controls, counts, tags, typos, volume
from eitherway._store.db.connection import read_store
from eitherway._store.db.sql import Sql
from eitherway._store.live.last_seen import change_controls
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
    context = read_store(request.app.state.store, partial(_overview, period))
    return render(request, "overview.html", **context)


@router.get("/decision")
def decision(request: Request, name: Name, period: PeriodName | None = None) -> Response:
    if name not in read_store(request.app.state.store, typos.known_decisions):
        raise HTTPException(404, f"The log has no decision named {name!r}.")
    context = read_store(request.app.state.store, partial(_decision, name, period))
    summary = context["report"].summary
    return render(
        request,
        "decision.html",
        **context,
        name=name,
        rules=sorted(summary.rules.values(), key=lambda rule: -rule.calls)[:_MAX_RULES],
        max_rules=_MAX_RULES,
        scores=charts.scores(summary.scores),
        max_group_calls=rollouts.MAX_CALLS,
        max_compared=accuracy.MAX_COMPARED,
        mode_choices=_MODES,
        forced=settings.current().mode,
        latest=find(request, Selection(decision=name), _MAX_LATEST_CALLS),
        failed=_latest_failures(request, summary, context["period"].start),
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


@router.post("/rollout")
def roll_out(
    request: Request,
    name: Annotated[Name, Form()],
    mode: Annotated[Mode, Form()],
    percent: Annotated[float, Form(ge=0, le=100)],
    tag: Annotated[Name, Form()],
    period: Annotated[PeriodName, Form()] = "7d",
) -> Response:
    store, key = request.app.state.store, tag.strip()
    if unknown := read_store(store, partial(typos.check_tag_key, decision=name, key=key)):
        raise Problem(f"The roll-out was not saved. {unknown}")
    change_controls(store, lambda sql: controls.roll_out(sql, name, mode, percent / 100, key))
    return redirect_to(f"{link('/decision', name=name, period=period)}#rollout")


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


def _overview(chosen: PeriodName | None, sql: Sql) -> dict[str, Any]:
    period = PERIODS[chosen] if chosen else periods.fitting(volume.extent(sql, None))
    summaries = sorted(summarise(sql, None, period.start), key=lambda summary: -summary.calls)
    reports = read_headlines(sql, summaries)
    return {
        "period": period,
        "periods": PERIODS.values(),
        "names": typos.known_decisions(sql),
        "controls": controls.read(sql),  # A decision can be paused and have no calls.
        "dropped": counts.dropped(sql),
        "reports": reports,
        "volumes": {
            s.name: charts.volume(volume.read(sql, s.name, period.start, s.calls), report.has_rule)
            for s, report in zip(summaries, reports, strict=True)
        },
    }


def _decision(name: str, chosen: PeriodName | None, sql: Sql) -> dict[str, Any]:
    period = PERIODS[chosen] if chosen else periods.fitting(volume.extent(sql, name))
    # With no calls in the period, the page still has the standings and the controls.
    (headlines,) = read_headlines(sql, summarise(sql, name, period.start) or [Summary(name)])
    report, stored = read_report(sql, headlines, period.start), headlines.controls
    over_time = volume.read(sql, name, period.start, report.summary.calls)
    return {
        "period": period,
        "periods": PERIODS.values(),
        "report": report,
        "volume": charts.volume(over_time, report.has_rule),
        "learned_share": report.learner and charts.learned_share(over_time),
        "groups": stored.rollout and rollouts.groups(sql, stored.rollout),
        "bypasses": rollouts.bypasses(sql, name, stored),
    }


def _latest_failures(request: Request, summary: Summary, since: int) -> list[Logged]:
    """Find the latest failures by the index on `detail`, which is quick."""
    selection = Selection(decision=summary.name, since=since, kinds=("has_detail",))
    found = find(request, selection, _MAX_LATEST_CALLS)
    # The index lacks the failures whose `detail` was redacted by 0.1.0.
    if len(found) < min(_MAX_LATEST_CALLS, summary.fallbacks.total()):
        return find(request, replace(selection, kinds=("model_failed",)), _MAX_LATEST_CALLS)
    return found
