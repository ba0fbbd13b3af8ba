"""RESOLVE: chooses the module's form. Later steps never see the mode `auto`."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

import eitherway as ew
from eitherway.apps.modgen._analyze.schema import Schema
from eitherway.plugin import Problem

Chosen = Literal["platform_elements", "code"]
"""The two forms that `auto` chooses between."""
Form = Literal[Chosen, "visual", "both"]
Mode = Literal["auto", Form]

MODES: tuple[Mode, ...] = get_args(Mode)
MAX_SIMPLE_ENTITIES = 10
MAX_DESCRIPTION_CHARS = 4000

_HINTS = {
    "workflow": r"workflows?|approv(?:e|es|al|als|ing)|sign[- ]?off|escalat\w+|state machine",
    "messages": r"notif(?:y|ies|ied|ications?)|remind\w*|alerts?|send(?:s|ing)?|e-?mailed"
    r"|e-?mails? (?:the|them|a|an|me|us|when)",
    "integration": r"integrat\w+|sync\w*|webhooks?|apis?|stripe|paypal|slack|twilio|salesforce"
    r"|quickbooks|shopify",
    "real time": r"real[- ]?time|live (?:updates?|feed|view|map)|websockets?",
    "automation": r"auto(?:matic\w*|mat(?:e|es|ed|ion)|-\w+)|whenever|nightly|cron"
    r"|every (?:night|day|hour|week|month|morning)",
    "derived data": r"calculat\w+|comput(?:e|es|ed|ing)|generat(?:e|es|ed|ing)|forecast\w*"
    r"|recommend(?:s|ations?)",
    "payment": r"charg(?:e|es|ing) (?:the|a|cards?|customers?)"
    r"|(?:take|accept|process)\w* (?:\w+ )?payments?",
    "rules": r"prevent\w*|enforc\w+|permissions?|role[- ]based|only (?:admins?|managers?|owners?)",
}
_BEYOND_CRUD = re.compile(rf"\b(?:{'|'.join(_HINTS.values())})\b", re.IGNORECASE)
_NEGATED = re.compile(
    r"\b(?:no|not|without|never|nothing|don't)\b[^.;:]*?(?=\bbut\b|[.;:]|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Resolution:
    form: Form
    rule: str
    why: str
    outcome: ew.Outcome[Chosen] | None
    """None for an explicit mode, which needs no decision."""


def hints_in(description: str) -> list[str]:
    """Returns the words that hint at more than create, read, update and delete."""
    affirmed = _NEGATED.sub(" ", description.replace("must not", "enforce"))
    return list(dict.fromkeys(hint.lower() for hint in _BEYOND_CRUD.findall(affirmed)))


@ew.decision(
    name="modgen.mode",
    prompt="Choose the form of a module for this data model. platform_elements gives generic list, "
    "search, create, edit and delete screens, and can hold no logic. code gives a project that a "
    "developer can extend. Choose platform_elements only if those screens can do all that the "
    "description asks, and the unreadable statements hold no logic.",
    deadline=20,
)
def choose_form(
    entities: list[str], complex_features: list[str], unreadable: list[str], description: str
) -> ew.Ruling[Chosen]:
    if complex_features:
        return ew.sure("code", rule="complex-features")
    if len(entities) > MAX_SIMPLE_ENTITIES:
        return ew.sure("code", rule="many-entities")
    if unreadable:
        return ew.unsure("code", rule="unreadable-statements")
    if hints_in(description):
        return ew.unsure("code", rule="hinted-behaviour")
    return ew.sure("platform_elements", rule="small-and-plain")


def resolve(schema: Schema, mode: Mode, describe: str) -> Resolution:
    if mode != "auto":
        return Resolution(mode, "explicit", f"You asked for {mode}.", None)
    description = " ".join(filter(None, [schema.description, describe]))[:MAX_DESCRIPTION_CHARS]
    outcome = choose_form(
        [table.full_name for table in schema.entities],
        [f"{feature.kind} {feature.name}" for feature in schema.features],
        [item.statement for item in schema.unreadable[:20]],
        description,
    )
    return Resolution(outcome.value, outcome.rule, _explain(outcome, schema, description), outcome)


def check_request(mode: str, describe: str) -> Mode:
    if len(describe) > MAX_DESCRIPTION_CHARS:
        raise Problem(f"The description is over the limit of {MAX_DESCRIPTION_CHARS:,} characters.")
    if mode not in MODES:
        raise Problem(f"There is no mode {mode!r}. Use one of: {', '.join(MODES)}.")
    return MODES[MODES.index(mode)]


def _explain(outcome: ew.Outcome[Chosen], schema: Schema, description: str) -> str:
    def plural(number: int, one: str, many: str) -> str:
        return f"{number:,} {one if number == 1 else many}"

    entities = plural(len(schema.entities), "entity", "entities")
    features = plural(len(schema.features), "complex feature", "complex features")
    unreadable = plural(len(schema.unreadable), "statement", "statements")
    hints = ", ".join(hints_in(description)[:4])
    cause = {
        "complex-features": f"It has {features}",
        "many-entities": f"It has {entities}, more than {MAX_SIMPLE_ENTITIES}",
        "unreadable-statements": f"{unreadable} could not be read",
        "hinted-behaviour": f"The description hints at more than CRUD ({hints})",
        "small-and-plain": f"It has {entities} and no complex feature",
    }[outcome.rule]
    if outcome.source == "llm":
        return f"{cause}, and the model chose {outcome.value}."
    if outcome.rule in ("small-and-plain", "many-entities", "complex-features"):
        return f"{cause}, so {outcome.value} fits."
    return f"{cause}, and with no answer from a model ({outcome.reason}) the safe choice is code."
