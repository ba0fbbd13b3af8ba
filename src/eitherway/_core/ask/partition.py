"""`partition=` and `choices=`: what sets a call apart from others with the same arguments."""

from enum import Enum
from typing import Any
from uuid import UUID

from eitherway._base.notices import report_error
from eitherway._core.ask.answerers import call_for
from eitherway._core.run import Run
from eitherway._learning.learner import partition_key


def locate(run: Run) -> None:
    """A call whose partition cannot be told shares nothing with any other."""
    definition = run.plan.definition
    options = definition.options
    try:
        if options.partition is not None:
            run.partition = partition_key(_partition(run))
    except Exception as error:
        report_error(f"partition of {definition.name!r}", error, quote=run.plan.may_quote)
        run.partition, run.is_evidence = None, False
    try:
        if options.choices:
            run.choices = _checked(options.choices(call_for(run)), definition.answer_choices)
    except Exception as error:  # It is raised again if the model is to be asked.
        run.choices_error, run.is_evidence = error, False
    run.set_ruling(run.ruling)  # For the standing that the rule has here.


def _partition(run: Run) -> str:
    given = run.plan.definition.options.partition
    value: Any
    if callable(given):
        value = given(call_for(run))
    elif given in run.arguments:
        value = run.arguments[given]
    elif given in (tags := run.tags or {}):
        value = tags[given]
    else:
        raise LookupError(f"The call has no argument or tag named {given!r}. Use using(tags=).")
    value = value.value if isinstance(value, Enum) else value
    if not isinstance(value, str | int | UUID):
        raise TypeError(f"A partition is a text or a whole number, not {type(value).__name__}.")
    return str(value)


def _checked(choices: Any, declared: frozenset[Any]) -> tuple[str, ...]:
    listed = () if isinstance(choices, str) else tuple(dict.fromkeys(choices))
    if not (listed and all(isinstance(choice, str) for choice in listed)):
        raise TypeError("choices must return a list of one or more strings.")
    listed = tuple(map(str.__str__, listed))  # A `StrEnum`'s member becomes its text.
    if declared and not declared.issuperset(listed):
        raise ValueError("choices returned one that the answer's Literal does not have.")
    return listed
