"""The one validate-and-repair step. A `Reject` sends the errors back to the model, once."""

from collections.abc import Iterable
from itertools import islice

import eitherway as ew
from eitherway.apps.compose._a2ui.surface import Surface
from eitherway.apps.compose._a2ui.validation import Invalid, check
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.plans import plan_faults
from eitherway.apps.compose._corpus.resolving import resolve

_MOST_ERRORS = 8


def vetted(surface: Surface) -> Surface:
    try:
        check(surface)
    except Invalid as invalid:
        raise _rejection(invalid.args) from None
    return surface


def vetted_plan(plan: Plan, library: Library) -> Plan:
    if faults := list(islice(plan_faults(plan, library.entries), _MOST_ERRORS)):
        raise _rejection(faults)
    try:
        vetted(resolve(plan, library.entries))
    except Invalid as invalid:
        raise _rejection(invalid.args) from None
    return plan


def _rejection(errors: Iterable[str]) -> ew.Reject:
    return ew.Reject(" ".join(islice(errors, _MOST_ERRORS)))
