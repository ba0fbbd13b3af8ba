"""Describes the public names, with their parameters, attributes and labels."""

import importlib
import inspect
import typing

import eitherway as ew
from eitherway import plugin
from tests.surface.facts import parameter

MODULES = ["", ".testing", ".plugin", ".apps.coach", ".apps.compose", ".apps.modgen"]
PRIVATE_CONSTRUCTORS = (ew.Call, ew.Decision, ew.Outcome, ew.Ruling)


def describe(folder):
    found = {}
    for module in (importlib.import_module(f"eitherway{suffix}") for suffix in MODULES):
        found[module.__name__] = list(module.__all__)
        for name in module.__all__:
            found |= _exported(f"{module.__name__}.{name}", getattr(module, name))
    for name, instance in _instances(folder).items():
        found |= _members(name, instance)
    outcome = typing.get_type_hints(ew.Outcome)
    found["modes"] = _labels(plugin.Mode)
    found["sources"] = _labels(outcome["source"])
    found["reasons"] = _labels(outcome["reason"])
    found["forced failures"] = _labels(typing.get_type_hints(ew.testing.force_failure)["reason"])
    generate = importlib.import_module("eitherway.apps.compose").generate
    result = typing.get_type_hints(typing.get_type_hints(generate)["return"])
    found["compose's strategies"] = _labels(result["strategy"])
    return found


def _exported(name, value):
    if isinstance(value, int | float):
        return {name: [repr(value)]}
    if inspect.isclass(value) and issubclass(value, BaseException):
        bases = (base.__name__ for base in value.__mro__ if base.__module__ == "builtins")
        return {name: [f"is an {base}" for base in bases if base != "object"]}
    if inspect.isfunction(value) or (inspect.isclass(value) and value not in PRIVATE_CONSTRUCTORS):
        return {f"{name}()": _signature(value)}
    return {}


def _instances(folder):
    """One object of each public class, obtained as a user obtains it."""
    calls = []

    def accept(answer, call):
        calls.append(call)
        return answer

    @ew.decision(prompt="Is it?", accept=accept)
    def blocking(text: str) -> bool:
        return False

    @ew.decision(prompt="Is it?")
    async def awaited(text: str) -> bool:
        return False

    with ew.testing.force_answer(True):
        outcome = blocking("hello")
    assert ew.flush()
    return {
        "a decision": blocking,
        "an async decision": awaited,
        "a Call": calls[0],
        "a Ruling": ew.sure(1),
        "an Outcome": outcome,
        "a Usage": outcome.usage,
        "a Divergence": outcome.divergence,
        "a Model": ew.Model("openai:test"),
        "an App": plugin.App(title="Notes"),
        "a Database": plugin.Database("notes", folder),
    }


def _members(name, instance):
    found = {name: [member for member in dir(instance) if not member.startswith("_")]}
    for member in found[name]:
        if inspect.ismethod(method := getattr(instance, member)):
            found[f"{name}.{member}()"] = _signature(method)
    return found


def _signature(function):
    """`name` is keyword-only, `1 name` may also be passed first, and `1` only by position."""
    facts = ["async" if inspect.iscoroutinefunction(function) else "sync"]
    for position, one in enumerate(inspect.signature(function).parameters.values(), 1):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            facts.append("*args" if one.kind is one.VAR_POSITIONAL else "**kwargs")
            continue
        names = {one.POSITIONAL_ONLY: str(position), one.KEYWORD_ONLY: one.name}
        facts.append(parameter(names.get(one.kind, f"{position} {one.name}"), one.default))
    return facts


def _labels(annotation):
    """The strings of a `Literal`, or of a union of them."""
    if isinstance(annotation, str):
        return [annotation]
    return [label for part in typing.get_args(annotation) for label in _labels(part)]
