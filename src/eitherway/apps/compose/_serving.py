"""Runs every engine, and handles state, messages and issue reports so that no engine has to."""

import logging
import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from pydantic import ValidationError

import eitherway as ew
from eitherway.apps.compose import _issues, _memory
from eitherway.apps.compose._a2ui.html import as_html
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._a2ui.validation import surfaces_in
from eitherway.apps.compose._a2ui.versions import DEFAULT, VERSIONS, Version
from eitherway.apps.compose._corpus.entries import Plan, error_messages, one_line
from eitherway.apps.compose._corpus.instances import instance_keys
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._corpus.resolving import resolve
from eitherway.apps.compose._coverage import asked_in, lacking, lacking_in_plan
from eitherway.apps.compose._editing import typed
from eitherway.apps.compose._engines import refinement
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.chunk_zettel import run_plan
from eitherway.apps.compose._engines.drafting import Draft, draft, lacking_in_draft
from eitherway.apps.compose._engines.registry import ENGINES, EngineResult, Job, Label, model_failed
from eitherway.apps.compose._engines.zettel import closest_compositions
from eitherway.apps.compose._memory import State, Turn
from eitherway.plugin import Problem

MAX_INTENT_CHARS = 2000
_MAX_ID_CHARS, _MAX_NEAREST, _MAX_EDITS = 200, 3, 100


class Result(TypedDict):
    strategy: Label
    messages: list[Json]
    """Empty if no UI was made. For a refinement, only the updates."""
    draft: list[Json]
    """Where no UI was made, the messages of one that code built from the request's own words."""
    draft_plan: Json | None
    missing: list[str]
    """What the request asks for, in its own words, that the UI or the draft does not show."""
    is_guess: bool
    """Whether the draft is mostly guesswork."""
    nearest: list[str]
    """For a guess or no draft, the ids of the compositions to start from instead."""
    candidates: list[Json]
    match: str | None
    score: float | None
    plan: Json | None
    state_id: str | None
    turns: list[Turn]
    detail: str | None
    outcome_id: str


def generate(
    intent: str,
    engine: str | None,
    *,
    plan: Mapping[str, Any] | None = None,
    conversation_id: str | None = None,
    deadline: float | None = None,
    a2ui: str = DEFAULT,
    match: bool = True,
    evaluating: bool = False,
) -> Result:
    job = replace(_job(intent, current_library(), deadline, evaluating), may_match=match)
    version = _checked_version(a2ui)
    if engine not in (None, *ENGINES):
        raise Problem(f"There is no engine {engine!r}. Use one of: {', '.join(ENGINES)}.")
    if plan is not None and engine not in (None, "chunk-zettel"):
        raise Problem(f"A plan needs the engine chunk-zettel, not {engine}.")
    if len(conversation_id or "") > _MAX_ID_CHARS:
        raise Problem(f"The conversation_id is over the limit of {_MAX_ID_CHARS} characters.")
    run = ENGINES[engine or "zettel"]
    result = run(job) if plan is None else run_plan(job, parse_plan(plan, job.library))
    _report_issue(result, job, evaluating)

    turn = Turn(intent=job.intent, strategy=result.label)
    turns = _memory.new_turns()
    if conversation_id:
        turns = _memory.conversations.setdefault(conversation_id, turns)
    turns.append(turn)
    surface_id = result.match or f"ui-{secrets.token_hex(4)}"
    surface, state_id = result.surface and replace(result.surface, version=version), None
    if result.plan:
        state = State(
            surface_id, intent, result.plan, instance_keys(result.plan), job.library, version
        )
        state.turns.append(turn)
        surface, state_id = state.surface, _memory.add_state(state)
    served = _to_result(
        result, surface.messages(surface_id) if surface else [], state_id, list(turns)
    )
    drafted = Draft(None) if surface else draft(intent, job.library, may_match=match)
    if result.plan:
        lacks = lacking_in_plan(intent, result.plan, job.library)
    else:
        lacks = (
            lacking(intent, surface) if surface else lacking_in_draft(intent, drafted, job.library)
        )
    served["missing"] = [one.text for one in lacks]
    if drafted.plan:
        sketch = replace(resolve(drafted.plan, job.library.entries), version=version)
        served["draft"] = sketch.messages(surface_id)
        served["draft_plan"] = drafted.plan.model_dump(mode="json")
        lost, said = (sum(len(one.words) for one in some) for some in (lacks, asked_in(intent)))
        served["is_guess"] = not drafted.is_grounded or 2 * lost > said
    if not surface and (served["is_guess"] or not drafted.plan):
        hits = closest_compositions(job.intent, job.library)
        served["nearest"] = [hit.entry.id for hit in hits if hit.score][:_MAX_NEAREST]
    return served


def refine(
    state_id: str,
    intent: str,
    *,
    plan: Mapping[str, Any] | None = None,
    deadline: float | None = None,
) -> Result:
    """Change a UI that this process made. The result's `messages` hold only the updates.

    Args:
        plan: The whole plan as you want it, in place of asking the model.
    """
    state = _memory.get_state(state_id)
    job = _job(intent, state.library, deadline, evaluating=False)
    with state.lock:  # Updates are only valid for the surface they were computed from.
        if plan is None:
            earlier = [turn["intent"] for turn in state.turns]
            result = refinement.refine(job, state.plan, earlier)
        else:
            result = run_plan(job, parse_plan(plan, job.library))
        _report_issue(result, job, evaluating=False)
        return _changed(state_id, state, job, result)


def edit(state_id: str, *edits: Mapping[str, Any]) -> Result:
    """Make typed edits to a UI, with no model: all of them, or else none.

    An edit is like `{"action": "rename", "label": "Phone", "to": "Mobile"}`.
    """
    if not 0 < len(edits) <= _MAX_EDITS:
        raise Problem(f"Give from 1 to {_MAX_EDITS} edits.")
    state = _memory.get_state(state_id)
    with state.lock:
        try:
            checked, plan = [*map(typed.Edit.model_validate, edits)], state.plan
            for one in checked:
                plan = typed.apply(plan, one, state.library.entries)
            validated_plan(plan, state.library)
        except ValidationError as error:
            raise Problem(f"That is no edit. {' '.join(error_messages(error))}") from None
        except (ValueError, ew.Reject) as error:
            raise Problem(str(error)) from None
        said = "; ".join(f"{one.action} {one.label or one.target}" for one in checked)
        job = _job(said[:MAX_INTENT_CHARS], state.library, None, evaluating=False)
        return _changed(state_id, state, job, run_plan(job, plan))


def _changed(state_id: str, state: State, job: Job, result: EngineResult) -> Result:
    updates = []
    if result.plan:
        state.earlier.append(state.plan)
        updates = state.change_to(result.plan)
        state.turns.append(Turn(intent=job.intent, strategy=result.label))
    return _to_result(result, updates, state_id, list(state.turns), state.missing)


def undo(state_id: str) -> Result:
    """Take back the latest refinement of a UI. The result's `messages` hold only the updates."""
    state = _memory.get_state(state_id)
    with state.lock:
        if not state.earlier:
            raise Problem("There is nothing to undo: the UI is as it was before its refinements.")
        result = run_plan(_job("undo", state.library, None, evaluating=False), state.earlier[-1])
        updates = state.change_to(state.earlier.pop())
        state.turns.pop()
        return _to_result(result, updates, state_id, list(state.turns), state.missing)


def dump_state(state_id: str) -> Json:
    state = _memory.get_state(state_id)
    return {
        "state_id": state_id,
        "plan": state.plan.model_dump(mode="json"),
        "turns": list(state.turns),
        "messages": state.surface.messages(state.surface_id),
    }


def html_of(
    result: Result, title: str, *, whole_page: bool = True, with_ids: bool = False
) -> str | None:
    """Draws a result's whole UI, or else its draft. Only a free-form UI needs validating again."""
    if result["state_id"]:
        surface = _memory.get_state(result["state_id"]).surface
    elif result["draft_plan"]:
        surface = resolve(Plan.model_validate(result["draft_plan"]), current_library().entries)
    elif result["messages"]:
        (surface,) = surfaces_in(result["messages"])
    else:
        return None
    return as_html(surface, title, note=note_on(result), whole_page=whole_page, with_ids=with_ids)


def note_on(result: Result) -> str:
    """What someone who sees only the screen must be told."""
    said = []
    if result["is_guess"]:
        said.append(
            "A draft, and mostly guesswork: the request lists few parts that code can read."
        )
    elif result["draft"]:
        said.append("A draft, built from the words of the request, with sample data.")
    if result["missing"]:
        said.append(f"It may lack: {', '.join(result['missing'])}.")
    return " ".join(said)


def describe(placed: Json) -> str:
    """Names a plan's chunk with its fields: `form (Name, Phone)`."""
    fields = [field["label"] for field in placed.get("spec", {}).get("fields", ())]
    return f"{placed['chunk']} ({', '.join(fields)})" if fields else str(placed["chunk"])


def checked_intent(intent: str) -> str:
    if len(intent) > MAX_INTENT_CHARS:
        raise Problem(
            f"The intent has {len(intent):,} characters, over the limit of {MAX_INTENT_CHARS:,}. "
            "Ask for one screen, in a sentence or two."
        )
    if not any(map(str.isalnum, intent)):
        raise Problem('The intent is empty. Say what the UI is for, such as "a sign-in page".')
    return one_line(intent)


def _checked_version(a2ui: str) -> Version:
    for version in VERSIONS:
        if a2ui in (version, f"v{version}"):
            return version
    raise Problem(f"There is no A2UI {a2ui!r}. Use one of: {', '.join(map(repr, VERSIONS))}.")


def _job(intent: str, library: Library, deadline: float | None, evaluating: bool) -> Job:
    if deadline is not None and not 0 < deadline < math.inf:
        raise Problem(f"The deadline must be a number of seconds above 0, not {deadline}.")
    tags: dict[str, object] = {"eval": True} if evaluating else {}
    return Job(checked_intent(intent), library, {"deadline": deadline, "tags": tags})


def parse_plan(plan: Mapping[str, Any], library: Library) -> Plan:
    try:
        return validated_plan(Plan.model_validate(plan), library)
    except ValidationError as error:
        shape = '{"page": ID, "labels": {NAME: TEXT}, "slots": {SLOT: [CHUNK, ...]}}'
        raise Problem(f"A plan must look like {shape}. {' '.join(error_messages(error))}") from None
    except ew.Reject as rejection:
        raise Problem(f"The plan is not valid. {rejection}") from None


def _to_result(
    result: EngineResult,
    messages: list[Json],
    state_id: str | None,
    turns: list[Turn],
    missing: Sequence[str] = (),
) -> Result:
    detail = result.detail or result.outcome.detail
    if result.drift:
        detail = f"An edit to {', '.join(result.drift)} was not applied: it was not asked for."
    elif not (result.plan or result.surface or detail):
        detail = "The decision's mode does not let the model answer."
    return Result(
        strategy=result.label,
        messages=messages,
        draft=[],
        draft_plan=None,
        missing=[*missing],
        is_guess=False,
        nearest=[],
        candidates=[hit.to_json() for hit in result.candidates],
        match=result.match,
        score=result.outcome.score,
        plan=result.plan.model_dump(mode="json") if result.plan else None,
        state_id=state_id,
        turns=turns,
        detail=detail,
        outcome_id=result.outcome.id,
    )


def _report_issue(result: EngineResult, job: Job, evaluating: bool) -> None:
    """Files an automatic issue if the model failed or a refinement left its scope."""
    outcome = result.outcome
    has_failed = model_failed(outcome) and not (result.plan or result.surface)
    if evaluating or not (has_failed or result.drift):
        return
    trace = {"intent": job.intent, **_to_result(result, [], None, []), "reason": outcome.reason}
    what = result.label if has_failed else "scope drift"
    drift_note = f"An edit to {', '.join(result.drift)} was outside its scope, and not applied."
    try:
        _issues.report(
            trace,
            reporter="auto",
            title=f"{what}: {job.intent[:120]}",
            body=outcome.detail if has_failed else drift_note,
            severity="blocker" if has_failed else "drift",
            owner="synthesis",
        )
    except (OSError, Problem) as error:  # A failed report must not lose the answer.
        logging.getLogger("eitherway").warning("An issue could not be stored: %s", error)
