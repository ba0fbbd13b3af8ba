"""Type a request, see the UI and its label, refine it, and report what is wrong."""

import json
import secrets
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from eitherway.apps.compose import _api, _issues, _memory, _serving
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._engines.registry import ENGINES
from eitherway.apps.compose._serving import Result
from eitherway.plugin import Problem, render

router = APIRouter()

Text = Annotated[str, Form()]


@dataclass(frozen=True)
class _Shown:
    """A turn is kept for its page, so that a reload asks no model again."""

    intent: str
    engine: str
    result: Result
    messages: list[Json]
    """All of the surface, where the result has only updates."""
    html: str | None


_shown = _memory.Recent[_Shown](_memory.MOST_STATES)


@router.get("/")
def playground(request: Request, turn: str = "", reported: str = "") -> Response:
    try:
        return _page(request, turn, _turn(turn) if turn else None, reported=reported)
    except Problem as problem:
        return _page(request, "", None, problem)


@router.post("/")
def generate(request: Request, intent: Text = "", engine: Text = "zettel") -> Response:
    try:
        return _show(intent, engine, _api.generate(intent, engine=engine))
    except Problem as problem:
        return _page(request, "", None, problem, typed=intent)


@router.post("/refine")
def refine(request: Request, turn: Text = "", intent: Text = "") -> Response:
    before = _turn(turn)
    try:
        result = _api.refine(str(before.result["state_id"]), intent)
    except Problem as problem:
        return _page(request, turn, before, problem)
    return _show(before.intent, before.engine, result)


@router.post("/report")
def report(
    request: Request, turn: Text = "", title: Text = "", type: Text = "", severity: Text = ""
) -> Response:
    shown = _turn(turn)
    trace = {"intent": shown.intent, **shown.result, "messages": shown.messages}
    try:
        record = _issues.report(trace, reporter="user", title=title, type=type, severity=severity)
    except Problem as problem:
        return _page(request, turn, shown, problem)
    return RedirectResponse(f"/apps/compose/?turn={turn}&reported={record['id']}", 303)


def _turn(key: str) -> _Shown:
    if shown := _shown.get(key):
        return shown
    raise Problem("The console no longer has that UI. Compose it again.")


def _show(intent: str, engine: str, result: Result) -> Response:
    messages, html = result["messages"], None
    if result["state_id"]:
        state = _memory.state_named(result["state_id"])
        surface = state.surface
        messages, html = surface.messages(state.surface_id), as_html(surface, "Preview")
    elif messages:
        html = _api.render_html(messages)
    key = secrets.token_hex(8)
    _shown.keep(key, _Shown(_serving.checked_intent(intent), engine, result, messages, html))
    return RedirectResponse(f"/apps/compose/?turn={key}", 303)


def _page(
    request: Request, turn: str, shown: _Shown | None, problem: Problem | None = None, **more: Any
) -> Response:
    page = render(
        request,
        "compose/playground.html",
        turn=turn,
        shown=shown,
        problem=problem and str(problem),
        messages=shown and json.dumps(shown.messages, indent=2, ensure_ascii=False),
        engines=ENGINES,
        types=get_args(_issues.Type),
        severities=get_args(_issues.Severity),
        longest=_serving.LONGEST_INTENT,
        **more,
    )
    page.status_code = 400 if problem else 200
    return page
