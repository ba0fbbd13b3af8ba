"""The Review page, and the requests that its script makes."""

import contextlib
import json
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.problem import Problem
from eitherway._base.settings import Location
from eitherway._base.wording import as_text
from eitherway._batch.answers import AnswerReader, listed_answers
from eitherway._console.guard import redirect_to
from eitherway._console.records import Name
from eitherway._console.templating import link
from eitherway._files.numbers import NumberColumn
from eitherway._review.progress import progress
from eitherway._review.queue import ReviewCall, to_review
from eitherway._store import counts, deployments, feedback, offers
from eitherway._store.db.connection import read_store, with_store
from eitherway._store.db.sql import Sql
from eitherway.plugin import render

# The handlers are not `async`, so each runs in a thread: choosing calls takes seconds.
router = APIRouter(prefix="/review")

_MAX_HELD = 200
_MAX_CHARACTERS = 20_000


class ForDecision(BaseModel):
    decision: Name


class Claim(ForDecision):
    reviewer: Annotated[Name, Field(min_length=1)]
    count: Annotated[int, Field(ge=1, le=_MAX_HELD)]


class Step(ForDecision):
    """One thing that a reviewer did. Sending it twice does no harm, so the page can retry."""

    id: Name
    action: Literal["label", "skip", "unlabel", "unskip"]
    answer: str = ""
    is_typed: bool = False
    """Whether `answer` is text to read as a file's cell would be read, and not JSON."""


@router.get("")
def page(request: Request, decision: Name = "") -> Response:
    names = read_store(request.app.state.store, counts.decisions)
    if not decision and len(names) == 1:
        return redirect_to(link("/review", decision=names[0]))
    setup = None
    if decision:
        _require(request, decision)
        setup = read_store(request.app.state.store, partial(_setup, decision))
    return render(request, "review.html", names=names, decision=decision, setup=setup)


@router.post("/calls")
def calls(request: Request, claim: Claim) -> Response:
    _require(request, claim.decision)
    store = request.app.state.store
    codec = read_store(store, partial(deployments.codec, decision=claim.decision))
    reader = AnswerReader(codec, NumberColumn(()))
    found = to_review(store, claim.decision, claim.count, claim.reviewer)
    return _json([_shown(call, codec, reader) for call in found])


@router.post("/steps")
def take_step(request: Request, step: Step) -> Response:
    """A refusal is a normal reply. The page retries any other failure, and must not retry that."""
    store, call = request.app.state.store, (step.decision, step.id)
    if step.action == "label":
        try:
            labels = {step.id: _checked_label(store, step)}
        except Problem as problem:
            return _json({"refused": str(problem)})
        with_store(store, lambda sql: feedback.add_labels(sql, step.decision, labels))
    elif step.action == "unlabel":
        with_store(store, lambda sql: feedback.remove_label(sql, *call))
    else:
        with_store(store, lambda sql: offers.skip(sql, *call, undo=step.action == "unskip"))
    return _json({"refused": None})


@router.post("/progress")
def show_progress(request: Request, asked: ForDecision) -> Response:
    _require(request, asked.decision)
    found = progress(request.app.state.store, asked.decision)
    return render(request, "review_progress.html", progress=found)


def _checked_label(store: Location, step: Step) -> str:
    """Return the step's answer as JSON to store. Raises `Problem` if it can never be stored."""
    if not read_store(store, partial(feedback.logged_ids, decision=step.decision, ids=[step.id])):
        raise Problem("That call is no longer in the log.")
    codec = read_store(store, partial(deployments.codec, decision=step.decision))
    reader = AnswerReader(codec, NumberColumn(()))
    if step.is_typed:
        return reader.from_cell(step.answer)
    try:
        value = json.loads(step.answer)
    except (ValueError, RecursionError):
        raise Problem("The answer is not JSON.") from None
    return reader.from_value(value)


def _require(request: Request, decision: str) -> None:
    if decision not in read_store(request.app.state.store, counts.decisions):
        raise HTTPException(404, f"The log has no calls of a decision named {decision!r}.")


def _setup(decision: str, sql: Sql) -> dict[str, Any]:
    """Describe how the page should ask for an answer: from a list, as text, or with a form."""
    codec = deployments.codec(sql, decision)
    if answers := [*map(json.loads, listed_answers(codec))]:
        kind = "choice"
    elif codec.types & {"object", "array"}:
        kind = "form"
    else:  # Earlier labels are offered, so that one answer does not get several spellings.
        earlier = (said.value for _, said in feedback.read(sql, decision, kinds=["label"]))
        kind, answers = "text", [*codec.choices, *earlier, *[None] * ("null" in codec.types)]
    options = {codec.key(answer): _option(answer, codec) for answer in answers}
    return {
        "decision": decision,
        "kind": kind,
        "answers": [*options.values()],
        "schema": codec.schema,
    }


def _shown(call: ReviewCall, codec: AnswerCodec, reader: AnswerReader) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {}
    for index, answer in enumerate([call.value, *call.suggestions]):
        with contextlib.suppress(Problem):  # It was redacted, or the type has changed since.
            valid = json.loads(reader.from_value(answer))
            option = _option(valid, codec) | {"served": index == 0}
            has_served = any(other["served"] for other in options.values())
            if has_served and isinstance(valid, dict) and isinstance(call.value, dict):
                option["text"] = _difference(valid, call.value) or option["text"]
            options.setdefault(codec.key(valid), option)
    given = call.input if isinstance(call.input, dict) else {"input": call.input}
    arguments = [[name, _readable(value)] for name, value in given.items()]
    return {"id": call.id, "arguments": arguments, "options": [*options.values()]}


def _option(answer: Any, codec: AnswerCodec) -> dict[str, Any]:
    # The answer travels as JSON text, since JavaScript would round a large whole number.
    if isinstance(answer, dict) and answer:
        text = "\n".join(f"{name}: {as_text(value)}" for name, value in answer.items())
    else:
        text = "None (no answer)" if answer is None else as_text(answer) or "(empty)"
    return {"key": codec.key(answer), "json": json.dumps(answer), "text": text}


def _difference(answer: dict[str, Any], served: dict[str, Any]) -> str:
    """List only the fields that differ, since two whole answers are hard to compare by eye."""
    if answer.keys() != served.keys():
        return ""
    changed = (
        f"{name}: {as_text(answer[name])}" for name in served if answer[name] != served[name]
    )
    return "\n".join(["As served, but", *changed])


def _readable(value: Any, depth: int = 0) -> Any:
    """Return text, or for an object or a list, pairs of a name and a readable value."""
    if isinstance(value, dict | list) and 0 < len(value) <= 200 and depth < 4:
        parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
        return [[str(name), _readable(part, depth + 1)] for name, part in parts]
    text = as_text(value)
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"


def _json(data: object) -> Response:
    """Unlike FastAPI's own encoder, this one survives broken Unicode in logged text."""
    return Response(json.dumps(data), media_type="application/json")
