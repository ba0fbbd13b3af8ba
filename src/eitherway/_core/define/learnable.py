"""Refuses `learn=` on a decision that cannot use it, when that is defined."""

import inspect
import json
from collections.abc import Callable, Collection

from eitherway._base import settings
from eitherway._base.answer_codec import AnswerCodec
from eitherway._base.extras import missing
from eitherway._learning.training_data import MAX_CHOICES

_NOT_TEXT = (int, float, bool, "int", "float", "bool")


def check_learnable(rule: Callable[..., object], hidden: Collection[str], schema: str) -> None:
    choices = AnswerCodec(json.loads(schema or "{}")).closed_choices
    if choices is None or len(choices) > MAX_CHOICES:
        raise TypeError(
            f"learn= is for a choice among up to {MAX_CHOICES} values. Annotate its answer as a "
            "Literal, an enum, a bool or a str, or drop learn=."
        )
    parameters = inspect.signature(rule).parameters.values()
    if all(one.name in hidden or one.annotation in _NOT_TEXT for one in parameters):
        raise TypeError(
            "learn= guesses from text, and it has no text argument outside exclude=. Pass the "
            "text as an argument, or drop learn=."
        )
    if fix := missing("learn", "learn="):
        raise ImportError(fix)
    # Now, since on the learner's thread an import would stall calls, and could straddle a `fork`.
    from eitherway._learning import encoder, trainer  # noqa: F401

    encoder.prepare(settings.current().encoder)
