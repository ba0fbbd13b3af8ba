"""`@decision`."""

import functools
import inspect
import operator
import sys
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, ParamSpec, TypeVar, overload

from eitherway._base.vocabulary import Mode, Teacher, checked_mode, suggest
from eitherway._core.ask.budget import Budget
from eitherway._core.decision import AsyncDecision, Decision
from eitherway._core.define.definition import define
from eitherway._core.define.options import (
    Accept,
    Choices,
    Compare,
    Fallback,
    Llm,
    MaxMissed,
    Options,
    Partition,
    Prompt,
    checked_deadline,
)
from eitherway._core.ruling import Ruling
from eitherway._models.model import Models, checked_models
from eitherway._statistics.standing import USUAL_AUDIT, USUAL_LIMIT
from eitherway._store.record import Redact

P = ParamSpec("P")
T = TypeVar("T")


class Decorator:
    def __init__(self, options: Options) -> None:
        self._options = options

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, rule: Callable[P, Coroutine[Any, Any, Ruling[T]]], /
    ) -> AsyncDecision[P, T]: ...
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, rule: Callable[P, Coroutine[Any, Any, T]], /
    ) -> AsyncDecision[P, T]: ...
    @overload
    def __call__(self, rule: Callable[P, Ruling[T]], /) -> Decision[P, T]: ...
    @overload
    def __call__(self, rule: Callable[P, T], /) -> Decision[P, T]: ...

    def __call__(self, rule: Callable[..., Any], /) -> Any:
        binding = None
        if isinstance(rule, classmethod | staticmethod):
            binding, rule = type(rule), rule.__func__
        definition = define(rule, self._options, _local_names())
        if self._options.budget and self._options.budget.usd is not None:
            import genai_prices  # noqa: F401  Now, or it would stall the first call's loop.
        kind: Any = AsyncDecision if definition.is_async else Decision
        decision = functools.update_wrapper(kind(definition, binding), rule, updated=())
        if definition.is_async and sys.version_info >= (3, 12):  # For frameworks that ask.
            inspect.markcoroutinefunction(decision)
        return decision


def _local_names() -> dict[str, Any]:
    """The names where the decorator was written, which a quoted annotation may use."""
    frame = sys._getframe(2)
    in_class = "__qualname__" in frame.f_locals
    outer = frame.f_back.f_locals if in_class and frame.f_back else {}
    return {**outer, **frame.f_locals}


def _explains_misuse(factory: Callable[P, T]) -> Callable[P, T]:
    """Replace Python's errors for a bare `@decision` or a misspelt option with helpful ones."""
    known = inspect.signature(factory).parameters

    @functools.wraps(factory)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        if args:
            raise TypeError('decision takes keywords only. Write @ew.decision(prompt="...").')
        if unknown := kwargs.keys() - known:
            option = min(unknown)
            raise TypeError(f"decision has no option {option!r}. {suggest(option, known)}")
        return factory(*args, **kwargs)

    return checked


@_explains_misuse
def decision(
    *,
    prompt: Prompt | None = None,
    llm: Llm | None = None,
    answer: Any = None,
    accept: Accept | None = None,
    repairs: int = 1,
    compare: Compare | None = operator.eq,
    mode: Mode = "auto",
    model: Models | None = None,
    cache: float | None = None,
    budget: Budget | None = None,
    deadline: float = 10.0,
    parallel: bool = False,
    thinking: int | None = None,
    audit: float | None = None,
    max_disagreement: float | None = None,
    learn: Teacher | None = None,
    max_missed: MaxMissed | None = None,
    partition: Partition | None = None,
    choices: Choices | None = None,
    fallback: Fallback = "rule",
    exclude: Iterable[str] = (),
    redact: Redact | None = None,
    name: str | None = None,
    version: str | int | None = None,
) -> Decorator:
    """Make a function the rule of a decision that a model can also make.

    The function returns `ew.final(...)`, `ew.sure(...)`, `ew.unsure(...)` or a plain value, which
    counts as unsure. Its return annotation is the type that the model must give. Calling it then
    gives an `Outcome`.

    Args:
        prompt: Instructions, sent with the arguments as JSON; or `(call) -> str`, the whole prompt.
        llm: In place of `prompt`, `async (call) -> answer`, for several model calls or a client of
            your own.
        answer: The type that the model fills in, if not the rule's. Needs `accept`, unless it is
            the rule's own `T | None`, which lets the model say that there is no answer.
        accept: `(answer, call) -> value`. Converts or clamps the answer, or raises `Reject`.
        repairs: Times that an invalid or rejected answer goes back to the model with its errors.
        compare: `(rule_value, llm_value) -> bool | Divergence`, or None to compare nothing.
        mode: `auto`, `rule`, `llm`, `hybrid` or `shadow`.
        model: `"provider:name"`, a `Model`, a pydantic-ai model, or a list of them to try in turn.
            By default, `EITHERWAY_MODEL`.
        cache: Seconds for which a model's reply is reused for the same request.
        budget: A cap on dollars or requests, shared by all processes.
        deadline: Seconds for the whole call, with queueing, retries and repairs. It cannot
            interrupt the rule or a synchronous hook.
        parallel: In `llm` and `hybrid` modes, start the model beside the rule, not after it.
        thinking: The model's reasoning budget in tokens. 0 asks it not to think.
        audit: The share of skipped calls that the model checks in the background. By default
            none, or 0.05 with `max_disagreement`.
        max_disagreement: The share of a rule's answers that may differ from the model's. In `auto`
            mode, an unsure rule skips the model once it has shown that at 95% confidence, and any
            rule that audits find past it goes back to the model.
        learn: `model`, `labels` or `both`. Where the rule is unsure, a classifier learns that
            teacher's answers from the arguments, and answers in the model's place while it stays
            within `max_disagreement`: by default 0.05. For a choice, or fields of choices. With
            `both`, people's answers outrank the model's, and their calls outlive retention.
        max_missed: Of the calls that the teacher gives an answer, the share that the learner may
            answer otherwise; or such shares by answer, or by `"field=value"`. By default
            `max_disagreement`, or four times that among more than ten answers.
        partition: The name of an argument or a tag, or `(call) -> str`. Calls in different
            partitions share no examples, evidence or cached replies.
        choices: `(call) -> Sequence[str]`, the answers that the model may give to this call.
        fallback: `learner` serves the learner's best guess, sure or not, when the model fails.
        exclude: Arguments that are neither sent nor logged. `self` never is.
        redact: `(record) -> record`, over a record's JSON before it is stored.
        name: The name in the log. By default, the function's.
        version: Goes into the log. A new one starts the rules' evidence afresh.
    """
    if learn and max_disagreement is None:
        max_disagreement = USUAL_LIMIT
    if audit is None:
        audit = 0.0 if max_disagreement is None else USUAL_AUDIT
    return Decorator(
        Options(
            prompt=prompt,
            llm=llm,
            answer=answer,
            accept=accept,
            repairs=repairs,
            compare=compare,
            mode=checked_mode(mode),
            models=None if model is None else checked_models(model),
            cache=cache,
            budget=budget,
            deadline=checked_deadline(deadline),
            parallel=parallel,
            thinking=thinking,
            audit=audit,
            max_disagreement=max_disagreement,
            learn=learn,
            max_missed=max_missed,
            partition=partition,
            choices=choices,
            fallback=fallback,
            exclude=(exclude,) if isinstance(exclude, str) else tuple(exclude),
            redact=redact,
            name=name,
            version=None if version is None else str(version),
        )
    )
