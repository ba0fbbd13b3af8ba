"""Has the model name the chunks of a page and their fields, when a zettel engine finds no match.

The model is shown code's own draft, as a short answer to correct.
"""

import json
from collections.abc import Collection
from functools import partial
from itertools import repeat
from typing import Annotated

from pydantic import BaseModel, Field, WithJsonSchema

import eitherway as ew
from eitherway.apps.compose._corpus.entries import (
    MAX_ACTIONS,
    FieldSpec,
    Line,
    Placement,
    Plan,
    Spec,
)
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.plans import stacked_plan, without_repeats
from eitherway.apps.compose._coverage import asked_in, lacking_in_plan
from eitherway.apps.compose._engines.answers import Names, ShortText
from eitherway.apps.compose._engines.candidates import pre_search, ready_made
from eitherway.apps.compose._engines.checks import validated_plan
from eitherway.apps.compose._engines.drafting import draft
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, model_failed
from eitherway.apps.compose._engines.repair import ask_for_all
from eitherway.apps.compose._language.sections import OF_ITEMS
from eitherway.apps.compose._specs.builders import BUILDERS, with_defaults
from eitherway.apps.compose._specs.fields import type_of

DEADLINE = 30.0
_CACHE_SECONDS = 7 * 24 * 3600
_MAX_PARTS, _MAX_ROWS = 3, 3

# This and the answer's schema never change, so that a server can reuse what it has read.
_PROMPT = """\
Design one screen for the request: its title, its parts, and any ready-made parts that it needs. \
Most screens need only one part. \
A part is a chunk, with short names as its fields, and its buttons. Use the request's own words. \
For a table, list, cards or detail, give believable sample rows, with one value for each field. \
What people fill in is a form. Leave out the request's background and styling. Answer on one line. \
The chunks, and what their fields are:
""" + "\n".join(f"{name}: {builder.fields_are}" for name, builder in BUILDERS.items())


class Part(BaseModel):
    chunk: Annotated[Line, WithJsonSchema({"type": "string", "enum": [*BUILDERS]})]
    fields: Names
    buttons: Annotated[list[ShortText], Field(max_length=MAX_ACTIONS)] = []
    rows: Annotated[list[Names], Field(max_length=_MAX_ROWS)] = []


class Assembly(BaseModel):
    title: ShortText
    parts: Annotated[list[Part], Field(max_length=_MAX_PARTS)]
    ready_made: Names = []


async def synthesize(call: ew.Call) -> Plan:
    """Asks the model for a plan. An `llm` hook: the ruling's context must be the library."""
    library, intent = call.ruling.context, call.args["intent"]
    drafted = draft(intent, library, may_match=bool(call.ruling.score))
    guess = drafted.plan if drafted.is_grounded else None  # A model copies even a wild guess.
    offered = {entry.id: entry for entry in ready_made(intent, library)}
    if guess:
        offered |= {
            p.chunk: library.entries[p.chunk] for p in guess.placements if p.chunk not in BUILDERS
        }
    lines = [
        _PROMPT,
        "",
        f"Ready-made: {', '.join(offered) or 'none'}",
        f"Request: {intent}",
    ]
    # No example of an answer: a small model copies its fields into unrelated screens.
    required = [one for one in asked_in(intent) if one.is_required]
    # Given one list, a small model makes each of them both a field and a button.
    for name, kind in (("fields", "part"), ("buttons", "action"), ("options and texts", "value")):
        if wanted := [one.text for one in required if one.kind == kind]:
            lines.append(f"The {name} must include: {', '.join(wanted)}")
    if guess:
        lines.append(f"Improve on this first guess, or repeat it: {json.dumps(_shown(guess))}")
    plan = await ask_for_all(
        call,
        "\n".join(lines),
        Assembly,
        lambda reply: _as_plan(reply, guess, offered, library),
        lambda plan: lacking_in_plan(intent, plan, library),
    )

    def lost(plan: Plan) -> int:
        return sum(one.is_required for one in lacking_in_plan(intent, plan, library))

    if drafted.plan and lost(plan) > max(1, len(required) / 2, lost(drafted.plan)):
        raise ew.Reject("The model's screen lacks most of what was asked for. The draft has more.")
    return plan


def same_structure(ours: Plan, theirs: Plan) -> bool:
    """Whether two plans use the same chunks. Labels are free text, so they are ignored."""
    return sorted(ours.chunks) == sorted(theirs.chunks)


synthesizing_decision = partial(
    ew.decision,
    llm=synthesize,
    compare=same_structure,
    deadline=DEADLINE,
    cache=_CACHE_SECONDS,
    exclude=["library", "hits"],
)
"""`ew.decision` for a rule that searches, with the model assembling a plan if nothing matches."""


def synthesis_result(
    job: Job, outcome: ew.Outcome[Plan | None], *, success: Label, failure: Label
) -> EngineResult:
    """The result when the rule's match was not used: the model's plan, or else only candidates."""
    hits = pre_search(job.intent, job.library)
    if outcome.value:
        return EngineResult(success, outcome, hits, outcome.value)
    return EngineResult(failure if model_failed(outcome) else "fragment-candidates", outcome, hits)


def _shown(plan: Plan) -> dict[str, object]:
    """A plan in the form of the model's answer."""
    built = [(p.chunk, p.spec) for p in plan.placements if p.spec and p.chunk in BUILDERS]
    parts = (
        Part.model_construct(
            chunk=chunk, fields=[f.label for f in spec.fields], buttons=[*(spec.actions or ())]
        )
        for chunk, spec in built
    )
    return {
        "title": plan.labels.get("title") or (built[0][1].title if built else ""),
        "parts": [part.model_dump() for part in parts],
        "ready_made": [placed.chunk for placed in plan.placements if placed.chunk not in BUILDERS],
    }


def _as_plan(
    answer: Assembly, guess: Plan | None, offered: Collection[str], library: Library
) -> Plan:
    """A small model repeats itself and invents names, so each known thing counts once."""
    if guess and answer.model_dump() == _shown(guess):
        return validated_plan(guess, library)
    fields = [part.fields for part in answer.parts]
    placed = [
        _placement(p, guess)
        for i, p in enumerate(answer.parts)
        if not p.fields or p.fields not in fields[:i]
    ]
    guessed = {one.chunk: one for one in guess.placements} if guess else {}
    ready = (name for name in answer.ready_made if name in offered)
    placed += [guessed.get(name) or Placement(chunk=name) for name in ready]
    if not placed:
        raise ew.Reject("The screen is empty. Give it a part, or a ready-made one from the list.")
    return validated_plan(stacked_plan(answer.title, without_repeats(placed)), library)


def _placement(part: Part, guess: Plan | None) -> Placement:
    """What the model kept of the guess keeps the types, options and buttons that were asked for."""
    if part.chunk not in BUILDERS:
        raise ew.Reject(f"There is no chunk {part.chunk!r}. Choose from {', '.join(BUILDERS)}.")
    same = (p.spec for p in guess.placements if p.chunk == part.chunk) if guess else ()
    spec = next(filter(None, same), Spec())
    known = {field.label.casefold(): field for field in spec.fields}
    labels = {label.casefold(): label for label in map(_worded, part.fields) if label}
    fields = tuple(known.get(key) or FieldSpec(label=label) for key, label in labels.items())
    rows = [row for row in part.rows if len(row) == len(fields) and all(row)]
    if rows and part.chunk in (*OF_ITEMS, "detail", "figures"):
        fields = tuple(map(_with_samples, fields, zip(*rows, strict=True), repeat(part.chunk)))
    actions = tuple(dict.fromkeys(filter(None, map(_worded, part.buttons)))) or spec.actions
    # A lone part's title is the screen's, which the model has given anew.
    title = spec.title if guess and len(guess.chunks) > 1 else ""
    spec = spec.model_copy(update={"fields": fields, "title": title, "actions": actions})
    return Placement(chunk=part.chunk, spec=with_defaults(part.chunk, spec))


def _worded(label: str) -> str:
    """A small model writes `blood_type` for "Blood type"."""
    return label.replace("_", " ").capitalize() if label.islower() else label


def _with_samples(field: FieldSpec, samples: tuple[str, ...], chunk: str) -> FieldSpec:
    """The request's own values come first, and a sample that repeats its label is none."""
    is_echo = any(field.label.casefold() in sample.casefold() for sample in samples)
    if field.options or field.value or is_echo or type_of(field) in ("image", "button"):
        return field
    if chunk not in OF_ITEMS:
        return field.model_copy(update={"value": samples[0]})
    return field.model_copy(update={"options": samples, "type": type_of(field)})
