"""Checks `learn=` when a decision is defined, and says what there is to learn."""

import inspect
from collections.abc import Callable, Collection

from eitherway._base import settings
from eitherway._base.answer_codec import codec_of
from eitherway._base.extras import missing
from eitherway._core.define.options import Options
from eitherway._learning.fields import fields_of, limits_of
from eitherway._learning.learner import Subject


def subject_of(
    rule: Callable[..., object],
    options: Options,
    hidden: Collection[str],
    answer_schema: str,
    value_schema: str,
) -> Subject:
    fields = fields_of(codec_of(answer_schema))
    limits = limits_of(options.max_disagreement or 0.0, options.max_missed, fields)
    if all(name in hidden for name in inspect.signature(rule).parameters):
        raise TypeError(
            "learn= guesses from the arguments, and it has none outside exclude=. Pass what "
            "decides as an argument, or drop learn=."
        )
    if fix := missing("learn", "learn="):
        raise ImportError(fix)
    # Now, since on the learner's thread an import would stall calls, and could straddle a `fork`.
    from eitherway._learning import trainer  # noqa: F401
    from eitherway._learning.likeness import encoder

    encoder.prepare(settings.current().encoder)
    problem = None
    if hidden and options.has_hook and options.partition is None:
        problem = (
            f"A hook can see {', '.join(sorted(hidden))}, which the learner cannot, so it never "
            "skips the model. Say with partition= what separates the calls, such as their tenant. "
            'If nothing does, give partition=lambda call: "".'
        )
    learns_fills = options.answer is not None and options.accept is not None
    return Subject(answer_schema, value_schema, learns_fills, limits, problem)
