"""Runs every engine, and handles state, messages and issue reports so that no engine has to."""

import logging
import math
import secrets
from collections.abc import Mapping
from typing import Any, TypedDict

from pydantic import ValidationError

import eitherway as ew
from eitherway.apps.compose import _issues, _memory
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import Plan, error_messages, one_line
from eitherway.apps.compose._corpus.instances import instance_keys
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._engines import refinement
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.chunk_zettel import run_plan
from eitherway.apps.compose._engines.registry import ENGINES, EngineResult, Job, Label, model_failed
from eitherway.apps.compose._memory import State, Turn
from eitherway.plugin import Problem

MAX_INTENT_CHARS = 2000
_MAX_ID_CHARS = 200


class Result(TypedDict):
    strategy: Label
    messages: list[Json]
    """Empty if no UI was made. For a refinement, only the updates."""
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
    evaluating: bool = False,
) -> Result:
    job = _job(intent, current_library(), deadline, evaluating)
    if engine not in (None, *ENGINES):
        raise Problem(f"There is no engine {engine!r}. Use one of: {', '.join(ENGINES)}.")
    if plan is not None and engine not in (None, "chunk-zettel"):
        raise Problem(f"A plan needs the engine chunk-zettel, not {engine}.")
    if len(conversation_id or "") > _MAX_ID_CHARS:
        raise Problem(f"The conversation_id is over the limit of {_MAX_ID_CHARS} characters.")
    run = ENGINES[engine or "zettel"]
    result = run(job) if plan is None else run_plan(job, _parse_plan(plan, job))
    _report_issue(result, job, evaluating)

    turn = Turn(intent=job.intent, strategy=result.label)
    turns = _memory.new_turns()
    if conversation_id:
        turns = _memory.conversations.setdefault(conversation_id, turns)
    turns.append(turn)
    surface_id = result.match or f"ui-{secrets.token_hex(4)}"
    surface, state_id = result.surface, None
    if result.plan:
        state = State(surface_id, result.plan, instance_keys(result.plan), job.library)
        surface, state_id = state.surface, secrets.token_hex(8)
        _memory.states.setdefault(state_id, state).turns.append(turn)
    return _to_result(
        result, surface.messages(surface_id) if surface else [], state_id, list(turns)
    )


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
            result = run_plan(job, _parse_plan(plan, job))
        updates = []
        if result.plan:
            updates = state.change_to(result.plan)
            state.turns.append(Turn(intent=job.intent, strategy=result.label))
        _report_issue(result, job, evaluating=False)
        return _to_result(result, updates, state_id, list(state.turns))


def dump_state(state_id: str) -> Json:
    state = _memory.get_state(state_id)
    return {
        "state_id": state_id,
        "plan": state.plan.model_dump(mode="json"),
        "turns": list(state.turns),
        "messages": state.surface.messages(state.surface_id),
    }


def checked_intent(intent: str) -> str:
    if len(intent) > MAX_INTENT_CHARS:
        raise Problem(
            f"The intent has {len(intent):,} characters, over the limit of {MAX_INTENT_CHARS:,}. "
            "Ask for one screen, in a sentence or two."
        )
    if not any(map(str.isalnum, intent)):
        raise Problem('The intent is empty. Say what the UI is for, such as "a sign-in page".')
    return one_line(intent)


def _job(intent: str, library: Library, deadline: float | None, evaluating: bool) -> Job:
    if deadline is not None and not 0 < deadline < math.inf:
        raise Problem(f"The deadline must be a number of seconds above 0, not {deadline}.")
    tags: dict[str, object] = {"eval": True} if evaluating else {}
    return Job(checked_intent(intent), library, {"deadline": deadline, "tags": tags})


def _parse_plan(plan: Mapping[str, Any], job: Job) -> Plan:
    try:
        return validated_plan(Plan.model_validate(plan), job.library)
    except ValidationError as error:
        shape = '{"page": ID, "labels": {NAME: TEXT}, "slots": {SLOT: [CHUNK, ...]}}'
        raise Problem(f"A plan must look like {shape}. {' '.join(error_messages(error))}") from None
    except ew.Reject as rejection:
        raise Problem(f"The plan is not valid. {rejection}") from None


def _to_result(
    result: EngineResult, messages: list[Json], state_id: str | None, turns: list[Turn]
) -> Result:
    detail = result.outcome.detail
    if not (result.plan or result.surface or detail):
        detail = "The decision's mode does not let the model answer."
    return Result(
        strategy=result.label,
        messages=messages,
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
    drift_note = f"The refinement also changed {', '.join(result.drift)}, outside its scope."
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
