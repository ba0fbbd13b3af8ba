"""The decorator's options, each checked alone and against the others."""

import inspect
import threading
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from eitherway._base.vocabulary import Mode, Teacher, suggest
from eitherway._core.ask.budget import Budget
from eitherway._core.call import Call
from eitherway._core.outcome import Divergence
from eitherway._models.model import ModelLike
from eitherway._store.record import Redact

Prompt = str | Callable[[Call], str]
Llm = Callable[[Call], Awaitable[Any]]
Accept = Callable[[Any, Call], Any]
Compare = Callable[[Any, Any], bool | Divergence]
Partition = str | Callable[[Call], str]
Choices = Callable[[Call], Sequence[str]]
MaxMissed = float | Mapping[Any, float]
Fallback = Literal["rule", "learner"]

_HOOK_ARGUMENTS = {
    "prompt": ("call",),
    "llm": ("call",),
    "accept": ("answer", "call"),
    "compare": ("rule_value", "llm_value"),
    "redact": ("record",),
    "partition": ("call",),
    "choices": ("call",),
}
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The decorator's arguments."""

    prompt: Prompt | None
    llm: Llm | None
    answer: Any
    accept: Accept | None
    repairs: int
    compare: Compare | None
    mode: Mode
    models: tuple[ModelLike, ...] | None
    cache: float | None
    budget: Budget | None
    deadline: float
    parallel: bool
    thinking: int | None
    audit: float
    max_disagreement: float | None
    learn: Teacher | None
    max_missed: MaxMissed | None
    partition: Partition | None
    choices: Choices | None
    fallback: Fallback
    exclude: Collection[str]
    redact: Redact | None
    name: str | None
    version: str | None

    def __post_init__(self) -> None:
        if (self.prompt is None) == (self.llm is None):
            raise TypeError(
                "Give a decision either prompt= (instructions for the model) or llm= (a coroutine "
                "that asks it), and not both."
            )
        if isinstance(self.prompt, str) and not self.prompt.strip():
            raise ValueError("prompt is empty. Tell the model what to decide.")
        if self.parallel and not isinstance(self.prompt, str):
            raise TypeError(
                "parallel=True needs a string prompt, since a hook would have to wait for the "
                "ruling. Use a string, or drop parallel."
            )
        _check_count("repairs", self.repairs, minimum=0)
        if self.thinking is not None:
            _check_count("thinking", self.thinking, minimum=0)
        if self.cache is not None and not (type(self.cache) in (int, float) and self.cache >= 0):
            raise ValueError(
                f"cache must be a number of seconds, such as 3600, not {self.cache!r}."
            )
        if not isinstance(self.budget, Budget | None):
            raise TypeError(
                f"budget must be an ew.Budget, such as Budget(usd=50), not {self.budget!r}."
            )
        if self.parallel and self.choices:
            raise TypeError("choices= needs the ruling, so it cannot go with parallel=True.")
        self._check_learning()
        _check_share("audit", self.audit, inclusive=True)
        if self.max_disagreement is not None:
            _check_share("max_disagreement", self.max_disagreement, inclusive=False)
        if self.compare is None and (self.audit or self.max_disagreement):
            raise TypeError(
                "audit=, max_disagreement= and learn= rest on comparing answers, and compare is "
                "None. Give a compare, or drop them."
            )
        for option, arguments in _HOOK_ARGUMENTS.items():
            hook = getattr(self, option)
            if hook is not None and not (
                option in ("prompt", "partition") and isinstance(hook, str)
            ):
                _check_hook(option, hook, arguments)
        for option in ("name", "version"):
            _check_label(option, getattr(self, option))

    @property
    def has_hook(self) -> bool:
        """Whether code that is given the whole call has a say in the model's answer."""
        return bool(self.llm or self.accept or callable(self.prompt))

    def _check_learning(self) -> None:
        if self.learn is not None and self.learn not in (teachers := get_args(Teacher)):
            raise ValueError(f"learn cannot be {self.learn!r}. {suggest(self.learn, teachers)}")
        if self.fallback not in (known := get_args(Fallback)):
            raise ValueError(
                f"fallback cannot be {self.fallback!r}. {suggest(self.fallback, known)}"
            )
        if not self.learn and (self.max_missed is not None or self.fallback == "learner"):
            raise TypeError("max_missed= and fallback='learner' need a learner. Add learn='model'.")
        given = self.max_missed
        for share in (
            given.values() if isinstance(given, Mapping) else [given] * (given is not None)
        ):
            if isinstance(share, bool) or not isinstance(share, int | float) or not 0 < share <= 1:
                raise ValueError(
                    "max_missed must be a share above 0 and up to 1, such as 0.01 for 1%, or a "
                    f"dict of such shares by answer, not {given!r}."
                )


def checked_deadline(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise TypeError(f"deadline must be a number of seconds, such as 2.0, not {seconds!r}.")
    if not 0 < seconds < threading.TIMEOUT_MAX:
        raise ValueError(f"deadline must be a finite number of seconds above 0, not {seconds!r}.")
    return float(seconds)


def _check_count(option: str, count: object, *, minimum: int) -> None:
    if type(count) is not int or count < minimum:
        raise ValueError(f"{option} must be a whole number from {minimum}, not {count!r}.")


def _check_share(option: str, share: Any, *, inclusive: bool) -> None:
    is_number = isinstance(share, int | float) and not isinstance(share, bool)
    if not (is_number and (0 <= share <= 1 if inclusive else 0 < share < 1)):
        span = "from 0 to 1" if inclusive else "above 0 and below 1"
        raise ValueError(f"{option} must be a share {span}, such as 0.05 for 5%, not {share!r}.")


def _check_label(option: str, label: object) -> None:
    printable = isinstance(label, str) and label.isprintable() and label.strip()
    if label is not None and not (printable and len(str(label)) <= _MAX_NAME_LENGTH):
        raise ValueError(
            f"{option} must be a line of up to {_MAX_NAME_LENGTH} characters, not {label!r}."
        )


def _check_hook(option: str, hook: Any, arguments: tuple[str, ...]) -> None:
    wanted = f"{'async ' if option == 'llm' else ''}def {option}({', '.join(arguments)})"
    if not callable(hook):
        raise TypeError(f"{option} must be a function, `{wanted}`, not {type(hook).__name__}.")
    is_async = inspect.iscoroutinefunction(hook)
    if is_async and option != "llm":
        raise TypeError(f"{option} cannot be async. Write `{wanted}`, and await things in llm=.")
    # A lambda or a wrapper may still return a coroutine.
    plain_def = inspect.isfunction(hook) and hook.__name__ != "<lambda>"
    if option == "llm" and plain_def and not (is_async or hasattr(hook, "__wrapped__")):
        raise TypeError(f"llm must be async, so that the deadline can end it: `{wanted}`.")
    try:
        inspect.signature(hook).bind(*arguments)
    except TypeError:
        raise TypeError(f"{option} takes the wrong arguments. Write `{wanted}`.") from None
    except ValueError:  # A builtin that has no signature.
        pass
