"""The one way in to every engine. State, messages and reports are here, so none can forget them."""

import logging
import math
import secrets
from collections.abc import Mapping
from typing import Any, TypedDict

from pydantic import ValidationError

import eitherway as ew
from eitherway.apps.compose import _issues, _memory
from eitherway.apps.compose._a2ui.surface import Json
from eitherway.apps.compose._corpus.entries import Plan, in_words, one_line
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._corpus.uses import uses_in
from eitherway.apps.compose._engines import refinement
from eitherway.apps.compose._engines.chunk_zettel import as_planned
from eitherway.apps.compose._engines.registry import ENGINES, Job, Label, Made, model_failed
from eitherway.apps.compose._engines.vetting import vetted_plan
from eitherway.apps.compose._memory import State, Turn
from eitherway.plugin import Problem

LONGEST_INTENT = 2000
_LONGEST_ID = 200


class Result(TypedDict):
    strategy: Label
    messages: list[Json]
    """Empty where nothing was made. For a refinement, only the updates."""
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
        raise Problem(f"A plan is for the engine chunk-zettel, and not for {engine}.")
    if len(conversation_id or "") > _LONGEST_ID:
        raise Problem(f"A conversation's id has at most {_LONGEST_ID} characters.")
    made = ENGINES[engine or "zettel"](job) if plan is None else as_planned(job, _own(plan, job))
    _report(made, job, evaluating)

    turn = Turn(intent=job.intent, strategy=made.label)
    turns = _memory.conversations.keep(conversation_id, _memory.turns()) if conversation_id else []
    turns.append(turn)
    surface_id, surface, state_id = made.match or f"ui-{secrets.token_hex(4)}", made.surface, None
    if made.plan:
        state = State(surface_id, made.plan, uses_in(made.plan), job.library)
        surface, state_id = state.surface, secrets.token_hex(8)
        _memory.states.keep(state_id, state).turns.append(turn)
    return _result(made, surface.messages(surface_id) if surface else [], state_id, list(turns))


def refine(
    state_id: str,
    intent: str,
    *,
    plan: Mapping[str, Any] | None = None,
    deadline: float | None = None,
) -> Result:
    state = _memory.state_named(state_id)
    job = _job(intent, state.library, deadline, evaluating=False)
    with state.lock:  # Updates are only right against the surface that they were made from.
        if plan is None:
            earlier = [turn["intent"] for turn in state.turns]
            made = refinement.refine(job, state.plan, earlier)
        else:
            made = as_planned(job, _own(plan, job))
        updates = []
        if made.plan:
            updates = state.change_to(made.plan)
            state.turns.append(Turn(intent=job.intent, strategy=made.label))
        _report(made, job, evaluating=False)
        return _result(made, updates, state_id, list(state.turns))


def whole_state(state_id: str) -> Json:
    state = _memory.state_named(state_id)
    return {
        "state_id": state_id,
        "plan": state.plan.model_dump(mode="json"),
        "turns": list(state.turns),
        "messages": state.surface.messages(state.surface_id),
    }


def checked_intent(intent: str) -> str:
    if len(intent) > LONGEST_INTENT:
        raise Problem(
            f"The intent has {len(intent):,} characters, over the limit of {LONGEST_INTENT:,}. "
            "Ask for one screen, in a sentence or two."
        )
    if not any(map(str.isalnum, intent)):
        raise Problem('The intent is empty. Say what the UI is for, such as "a sign-in page".')
    return one_line(intent)


def _job(intent: str, library: Library, deadline: float | None, evaluating: bool) -> Job:
    if deadline is not None and not 0 < deadline < math.inf:
        raise Problem(f"The deadline is a number of seconds above 0, not {deadline}.")
    tags: dict[str, object] = {"eval": True} if evaluating else {}
    return Job(checked_intent(intent), library, {"deadline": deadline, "tags": tags})


def _own(plan: Mapping[str, Any], job: Job) -> Plan:
    try:
        return vetted_plan(Plan.model_validate(plan), job.library)
    except ValidationError as error:
        shape = '{"page": ID, "labels": {NAME: TEXT}, "slots": {SLOT: [CHUNK, ...]}}'
        raise Problem(f"A plan is {shape}. {' '.join(in_words(error))}") from None
    except ew.Reject as rejection:
        raise Problem(f"The plan does not hold. {rejection}") from None


def _result(made: Made, messages: list[Json], state_id: str | None, turns: list[Turn]) -> Result:
    detail = made.outcome.detail
    if not (made.plan or made.surface or detail):
        detail = "The mode keeps the model from answering."
    return Result(
        strategy=made.label,
        messages=messages,
        candidates=[hit.to_json() for hit in made.candidates],
        match=made.match,
        score=made.outcome.score,
        plan=made.plan.model_dump(mode="json") if made.plan else None,
        state_id=state_id,
        turns=turns,
        detail=detail,
        outcome_id=made.outcome.id,
    )


def _report(made: Made, job: Job, evaluating: bool) -> None:
    outcome = made.outcome
    has_failed = model_failed(outcome) and not (made.plan or made.surface)
    if evaluating or not (has_failed or made.drift):
        return
    trace = {"intent": job.intent, **_result(made, [], None, []), "reason": outcome.reason}
    what = made.label if has_failed else "scope drift"
    unnamed = f"It changed {', '.join(made.drift)}, which its locator did not name."
    try:
        _issues.report(
            trace,
            reporter="auto",
            title=f"{what}: {job.intent[:120]}",
            body=outcome.detail if has_failed else unnamed,
            severity="blocker" if has_failed else "drift",
            owner="synthesis",
        )
    except (OSError, Problem) as error:  # The answer matters more than the report of it.
        logging.getLogger("eitherway").warning("An issue could not be stored: %s", error)
