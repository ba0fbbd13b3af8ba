"""Validates what a model produced. A `Reject` sends the errors back to it for one repair."""

from collections.abc import Iterable
from itertools import islice

import eitherway as ew
from eitherway.apps.compose._a2ui.surface import Invalid, Surface
from eitherway.apps.compose._a2ui.validation import check
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library
from eitherway.apps.compose._corpus.plans import plan_errors
from eitherway.apps.compose._corpus.resolving import resolve

_MAX_ERRORS = 8


def validated_surface(surface: Surface) -> Surface:
    try:
        check(surface)
    except Invalid as invalid:
        raise _rejection(invalid.args) from None
    return surface


def validated_plan(plan: Plan, library: Library) -> Plan:
    if errors := list(islice(plan_errors(plan, library.entries), _MAX_ERRORS)):
        raise _rejection(errors)
    try:
        check(resolve(plan, library.entries))
    except Invalid as invalid:
        raise _rejection(invalid.args) from None
    return plan


def _rejection(errors: Iterable[str]) -> ew.Reject:
    return ew.Reject(" ".join(islice(errors, _MAX_ERRORS)))
