"""The playground's routes: browse the corpus, make a UI, edit it, keep it, report an issue."""

import json
import secrets
from dataclasses import dataclass
from typing import Annotated, Any, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from eitherway.apps.compose import _api, _issues, _memory, _serving
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus import keeping
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.instances import instance_keys
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._editing.parts import parts_of, title_of
from eitherway.apps.compose._engines.registry import ENGINES
from eitherway.apps.compose._serving import Result
from eitherway.apps.compose._specs.fields import type_of
from eitherway.apps.compose._web.gallery import gallery, name_of, plan_of, tile
from eitherway.apps.compose._web.wording import ENGINE_NAMES, TYPE_NAMES, story_of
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
    state: _memory.State | None
    """The state as this turn left it. It is never changed, so that Back shows a page that works."""
    previous: str
    """The turn that Undo goes back to."""
    change: str
    """The refinement that was asked for, if this turn is one."""
    is_from_gallery: bool

    @property
    def plan(self) -> Json | None:
        return self.state.plan.model_dump(mode="json") if self.state else self.result["draft_plan"]


_cache = _memory.LRUCache[_CachedTurn](_memory.MAX_STATES)


@router.get("/")
def playground(request: Request, turn: str = "", reported: str = "", kept: str = "") -> Response:
    try:
        shown = _get_turn(turn) if turn else None
        return _page(
            request, turn, shown, reported=reported, kept=current_library().entries.get(kept)
        )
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
    intent = found.request or name_of(found)
    result = _api.generate(intent, plan=plan_of(found).model_dump())
    return _show(intent, "zettel", result, is_from_gallery=not found.request)


@router.post("/refine")
def refine(request: Request, turn: Text = "", intent: Text = "") -> Response:
    before = _get_turn(turn)
    try:
        result = _serving.refine(_state_of(before), intent)
    except Problem as problem:
        return _page(request, turn, before, problem, typed_change=intent)
    previous = turn if result["plan"] else before.previous
    return _show(before.intent, before.engine, result, previous, intent, before.is_from_gallery)


class _EditForm(BaseModel):
    """One row of the editor. Its name and type are saved together."""

    turn: str
    do: str
    """`add`, `save`, `remove`, or the position to move to."""
    target: str
    part: str = ""
    field: str = ""
    label: str = ""
    to: str = ""
    type: str = ""
    type_was: str = ""

    def edits(self) -> list[Json]:
        at = self.model_dump(include={"target", "part", "field", "label"})
        if self.do == "add":
            return [at | {"action": "add", "label": self.to, "type": self.type or None}]
        if self.do == "remove" or (self.target == "title" and not self.to.strip()):
            return [at | {"action": "remove"}]
        if self.do != "save":
            return [at | {"action": "move", "position": self.do}]
        retype = [at | {"action": "retype", "type": self.type}] * (self.type != self.type_was)
        is_renamed = self.to != self.label or not retype
        return retype + [at | {"action": "rename", "to": self.to}] * is_renamed


@router.post("/edit")
def edit(request: Request, form: Annotated[_EditForm, Form()]) -> Response:
    before = _get_turn(form.turn)
    try:
        result = _serving.edit(_state_of(before), *form.edits())
    except Problem as problem:
        return _page(request, form.turn, before, problem, refused=form)
    change = result["turns"][-1]["intent"]
    shown = _show(before.intent, before.engine, result, form.turn, change, before.is_from_gallery)
    opened = form.field or (form.to if form.do in ("save", "add") else form.label)
    shown.headers["location"] += f"&{urlencode({'part': form.part, 'opened': opened})}#work"
    return shown


@router.post("/keep")
def keep(request: Request, turn: Text = "", name: Text = "") -> Response:
    shown = _get_turn(turn)
    # A tile's name is no request: "Contact", kept as "Press", must not take "contact" over.
    intent = name if shown.is_from_gallery and name.strip() else shown.intent
    try:
        kept = _api.keep(intent, _plan_of(shown), name=name)
    except Problem as problem:
        return _page(request, turn, shown, problem)
    return RedirectResponse(f"/apps/compose/?turn={turn}&kept={kept}", 303)


@router.post("/kept")
def change_kept(request: Request, entry: Text = "", name: Text = "", delete: Text = "") -> Response:
    try:
        if delete:
            keeping.delete(entry)
        else:
            keeping.rename(entry, name)
    except Problem as problem:
        return _page(request, "", None, problem)
    return RedirectResponse("/apps/compose/", 303)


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


def _state_of(shown: _CachedTurn) -> str:
    """A new state to change, so that the turn itself stays as it was."""
    if shown.state:
        return _memory.add_state(shown.state.copy())
    return str(_api.generate(shown.intent, plan=_plan_of(shown))["state_id"])


def _show(
    intent: str,
    engine: str,
    result: Result,
    previous: str = "",
    change: str = "",
    is_from_gallery: bool = False,
) -> Response:
    state = _memory.get_state(result["state_id"]).copy() if result["state_id"] else None
    messages = state.surface.messages(state.surface_id) if state else result["messages"]
    turn = _CachedTurn(
        intent=_serving.checked_intent(intent),
        engine=engine,
        result=result,
        messages=messages or result["draft"],
        html=_serving.html_of(result, "Preview", with_ids=True),
        state=state,
        previous=previous,
        change=change,
        is_from_gallery=is_from_gallery,
    )
    key = secrets.token_hex(8)
    _cache.setdefault(key, turn)
    return RedirectResponse(f"/apps/compose/?turn={key}", 303)


def _editor(shown: _CachedTurn | None, library: Library) -> Json:
    if not (shown and shown.plan):
        return {}
    plan, state = Plan.model_validate(shown.plan), shown.state
    entries = (state.library if state else library).entries
    return {
        "parts": parts_of(plan, entries),
        "keys": state.keys if state else instance_keys(plan),
        "page_title": title_of(plan, entries),
        "type_of": type_of,
        "type_names": TYPE_NAMES,
    }


def _page(
    request: Request,
    turn: str,
    shown: _CachedTurn | None,
    problem: Problem | None = None,
    **context: Any,
) -> Response:
    library = current_library()
    nearest = [library.entries.get(name) for name in shown.result["nearest"]] if shown else []
    page = render(
        request,
        "compose/playground.html",
        turn=turn,
        shown=shown,
        story=shown and story_of(shown.result, is_refinement=bool(shown.change)),
        gallery={} if shown else gallery(library),
        nearest=[tile(entry, library) for entry in nearest if entry],
        **_editor(shown, library),
        problem=problem and str(problem),
        messages=shown and json.dumps(shown.messages, indent=2, ensure_ascii=False),
        engines={name: ENGINE_NAMES.get(name, name) for name in reversed(ENGINES)},
        types=get_args(_issues.Type),
        severities=get_args(_issues.Severity),
        max_length=_serving.MAX_INTENT_CHARS,
        **context,
    )
    page.status_code = 400 if problem else 200
    return page
