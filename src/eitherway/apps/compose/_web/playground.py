"""The playground's routes: generate a UI, refine it, and report an issue."""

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
class _CachedTurn:
    """A cached turn, so that reloading its page does not call the model again."""

    intent: str
    engine: str
    result: Result
    messages: list[Json]
    """The whole surface, even when `result` has only updates."""
    html: str | None


_cache = _memory.LRUCache[_CachedTurn](_memory.MAX_STATES)


@router.get("/")
def playground(request: Request, turn: str = "", reported: str = "") -> Response:
    try:
        return _page(request, turn, _get_turn(turn) if turn else None, reported=reported)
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
    before = _get_turn(turn)
    try:
        result = _serving.refine(str(before.result["state_id"]), intent)
    except Problem as problem:
        return _page(request, turn, before, problem)
    return _show(before.intent, before.engine, result)


@router.post("/report")
def report(
    request: Request, turn: Text = "", title: Text = "", type: Text = "", severity: Text = ""
) -> Response:
    shown = _get_turn(turn)
    trace = {"intent": shown.intent, **shown.result, "messages": shown.messages}
    try:
        record = _issues.report(trace, reporter="user", title=title, type=type, severity=severity)
    except Problem as problem:
        return _page(request, turn, shown, problem)
    return RedirectResponse(f"/apps/compose/?turn={turn}&reported={record['id']}", 303)


def _get_turn(key: str) -> _CachedTurn:
    if shown := _cache.get(key):
        return shown
    raise Problem("The console no longer has that UI. Compose it again.")


def _show(intent: str, engine: str, result: Result) -> Response:
    messages, html = result["messages"], None
    if result["state_id"]:
        state = _memory.get_state(result["state_id"])
        surface = state.surface
        messages, html = surface.messages(state.surface_id), as_html(surface, "Preview")
    elif messages:
        html = _api.render_html(messages)
    key = secrets.token_hex(8)
    turn = _CachedTurn(_serving.checked_intent(intent), engine, result, messages, html)
    _cache.setdefault(key, turn)
    return RedirectResponse(f"/apps/compose/?turn={key}", 303)


def _page(
    request: Request,
    turn: str,
    shown: _CachedTurn | None,
    problem: Problem | None = None,
    **context: Any,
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
        max_length=_serving.MAX_INTENT_CHARS,
        **context,
    )
    page.status_code = 400 if problem else 200
    return page
