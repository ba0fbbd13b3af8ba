"""The playground's routes: browse the corpus, make a UI, refine it, keep it, report an issue."""

import json
import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from eitherway.apps.compose import _api, _issues, _memory, _serving
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import BuiltEntry, Entry, Placement, Plan
from eitherway.apps.compose._corpus.library import Library, current_library, shipped_entries
from eitherway.apps.compose._corpus.plans import stacked_plan
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._engines.registry import ENGINES
from eitherway.apps.compose._serving import Result
from eitherway.apps.compose._web.wording import story_of
from eitherway.plugin import Problem, render

router = APIRouter()

Text = Annotated[str, Form()]

_MAX_OWN_IN_GALLERY = 24


@dataclass(frozen=True)
class _CachedTurn:
    """A cached turn, so that reloading its page does not call the model again."""

    intent: str
    engine: str
    result: Result
    messages: list[Json]
    """The whole surface, even when `result` has only updates."""
    html: str | None
    state: _memory.State | None
    """The state as this turn left it. It is never changed, so that Back shows a page that works."""
    previous: str
    """The turn that Undo goes back to."""
    change: str
    """The refinement that was asked for, if this turn is one."""

    @property
    def plan(self) -> Json | None:
        return self.state.plan.model_dump(mode="json") if self.state else self.result["draft_plan"]


_cache = _memory.LRUCache[_CachedTurn](_memory.MAX_STATES)


@router.get("/")
def playground(request: Request, turn: str = "", reported: str = "", kept: str = "") -> Response:
    try:
        shown = _get_turn(turn) if turn else None
        return _page(request, turn, shown, reported=reported, kept=kept)
    except Problem as problem:
        return _page(request, "", None, problem)


@router.post("/")
def generate(
    request: Request, intent: Text = "", engine: Text = "zettel", build: Text = ""
) -> Response:
    try:
        return _show(intent, engine, _api.generate(intent, engine=engine, match=not build))
    except Problem as problem:
        return _page(request, "", None, problem, typed=intent)


@router.post("/open")
def open_entry(request: Request, entry: Text = "") -> Response:
    if not (found := current_library().entries.get(entry)):
        return _page(request, "", None, Problem("The corpus no longer has that screen."))
    intent = found.request or _name(found)
    return _show(intent, "zettel", _api.generate(intent, plan=_plan(found).model_dump()))


@router.post("/refine")
def refine(request: Request, turn: Text = "", intent: Text = "") -> Response:
    before = _get_turn(turn)
    try:
        if before.state:
            state_id = _memory.add_state(before.state.copy())
        else:
            state_id = str(_api.generate(before.intent, plan=_plan_of(before))["state_id"])
        result = _serving.refine(state_id, intent)
    except Problem as problem:
        return _page(request, turn, before, problem, typed_change=intent)
    previous = turn if result["plan"] else before.previous
    return _show(before.intent, before.engine, result, previous, change=intent)


@router.post("/keep")
def keep(request: Request, turn: Text = "") -> Response:
    shown = _get_turn(turn)
    try:
        kept = _api.keep(shown.intent, _plan_of(shown))
    except Problem as problem:
        return _page(request, turn, shown, problem)
    return RedirectResponse(f"/apps/compose/?turn={turn}&kept={kept}", 303)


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


def _plan_of(shown: _CachedTurn) -> Json:
    if not shown.plan:
        raise Problem("This result has no plan to work from. Compose it with another engine.")
    return shown.plan


def _show(
    intent: str, engine: str, result: Result, previous: str = "", change: str = ""
) -> Response:
    state = _memory.get_state(result["state_id"]).copy() if result["state_id"] else None
    messages = state.surface.messages(state.surface_id) if state else result["messages"]
    turn = _CachedTurn(
        intent=_serving.checked_intent(intent),
        engine=engine,
        result=result,
        messages=messages or result["draft"],
        html=_serving.html_of(result, "Preview"),
        state=state,
        previous=previous,
        change=change,
    )
    key = secrets.token_hex(8)
    _cache.setdefault(key, turn)
    return RedirectResponse(f"/apps/compose/?turn={key}", 303)


def _name(entry: Entry) -> str:
    return entry.id.replace("-", " ").capitalize()


def _plan(entry: Entry) -> Plan:
    spec = entry.spec if isinstance(entry, BuiltEntry) else None
    return entry.plan or stacked_plan(_name(entry), [Placement(chunk=entry.id, spec=spec)])


@lru_cache(maxsize=1)
def _gallery(library: Library) -> dict[str, list[Json]]:
    def tile(entry: Entry) -> Json:
        html = as_html(resolve(_plan(entry), library.entries), "Preview")
        return {"id": entry.id, "name": entry.request or _name(entry), "html": html}

    entries = library.entries.values()
    screens = [entry for entry in entries if entry.plan]
    groups: dict[str, list[Entry]] = {
        "Your screens": [e for e in screens if e.id not in shipped_entries()][
            -_MAX_OWN_IN_GALLERY:
        ],
        "Built with your own fields": [e for e in entries if isinstance(e, BuiltEntry)],
        "Ready-made screens": [e for e in screens if e.id in shipped_entries()],
    }
    return {title: [*map(tile, found)] for title, found in groups.items() if found}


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
        story=shown and story_of(shown.result, is_refinement=bool(shown.change)),
        gallery={} if shown else _gallery(current_library()),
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
