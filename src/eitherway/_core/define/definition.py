"""A decision as it was defined, with every mistake in it caught at once."""

import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any, get_args

from pydantic import PydanticUndefinedAnnotation, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema

from eitherway._base.notices import has_warned, warn
from eitherway._base.vocabulary import Mode, Teacher, suggest
from eitherway._core.ask.budget import Budget
from eitherway._core.call import Call
from eitherway._core.define.fingerprint import Repr, fingerprints
from eitherway._core.define.learnable import check_learnable
from eitherway._core.define.signature import Parameters, literal_values, value_type, without_none
from eitherway._core.outcome import Divergence
from eitherway._models.answer_type import AnswerType
from eitherway._models.model import ModelLike
from eitherway._store.bases import Spellings
from eitherway._store.record import Redact

Prompt = str | Callable[[Call], str]
Llm = Callable[[Call], Awaitable[Any]]
Accept = Callable[[Any, Call], Any]
Compare = Callable[[Any, Any], bool | Divergence]

_HOOK_ARGUMENTS = {
    "prompt": ("call",),
    "llm": ("call",),
    "accept": ("answer", "call"),
    "compare": ("rule_value", "llm_value"),
    "redact": ("record",),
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
        if self.learn is not None and self.learn not in (teachers := get_args(Teacher)):
            raise ValueError(f"learn cannot be {self.learn!r}. {suggest(self.learn, teachers)}")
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
            if hook is not None and not (option == "prompt" and isinstance(hook, str)):
                _check_hook(option, hook, arguments)
        for option in ("name", "version"):
            _check_label(option, getattr(self, option))


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    rule: Callable[..., Any]
    rule_name: str
    is_async: bool
    options: Options
    parameters: Parameters
    value: AnswerType[Any]
    """The rule's return type. Overrides have it too."""
    llm_value: AnswerType[Any]
    """What the model's accepted answer must be: that type, without None unless `answer=` has it."""
    answer: AnswerType[Any]
    """What the model fills in."""
    may_abstain: bool
    """Whether the rule's None means that it has no answer."""
    basis: str
    """`QUESTION-RULING`: fingerprints of what the model is asked, and of the rule and `compare`."""
    spellings: Spellings
    """The fingerprints that a store may have for this code. A plan's `basis` is the stored one."""
    value_schema: str
    """The JSON schema of `value`, by which commands read labels. Empty if it has none."""
    choices: frozenset[Any]
    """The values of the rule's type, if that is a `Literal`."""
    may_be_none: bool

    def warn_if_mistaken(self, value: object) -> None:
        """Catch a missing `return` or a misspelt choice. Full validation would slow each call."""
        is_missing = value is None and not self.may_be_none
        is_misspelt = self.choices and type(value) is str and value not in self.choices
        # Finding the nearest choice is slow, so it is not done for a warning that will not show.
        if not (is_missing or is_misspelt) or has_warned(topic := (self.name, "mistaken")):
            return
        if is_missing:
            fix = "Is a `return` missing? If it may have no answer, add `| None` to its type."
        else:
            fix = suggest(str(value)[:100], sorted(map(str, self.choices)))
        message = f"The rule of {self.name!r} returned {value!r:.100}, which is not of its type."
        warn(topic, f"{message} {fix}")


def define(rule: Callable[..., Any], options: Options, scope: Mapping[str, Any]) -> Definition:
    """Check a rule and its options. `scope` holds local names that its annotation may use."""
    function = inspect.unwrap(getattr(rule, "__func__", rule))
    if not inspect.isfunction(function):
        raise TypeError(
            f"A decision's rule must be a function, not {type(rule).__name__}. Wrap it in a def."
        )
    try:
        if inspect.isgeneratorfunction(rule) or inspect.isasyncgenfunction(rule):
            raise TypeError("it is a generator. Return one answer, a list if need be.")
        annotation = value_type(rule, scope)
        required = without_none(annotation)
        llm_value = _answer_type(required, asked=options.answer is None and options.llm is None)
        answer = llm_value
        if options.answer is not None:
            answer = _answer_type(options.answer, asked=options.llm is None)
        value = llm_value if required is annotation else _answer_type(annotation, asked=False)
        model_may_abstain = (
            options.answer is not None and without_none(options.answer) is not options.answer
        )
        _check_answer(options, annotation, model_may_abstain)
        name = options.name or function.__name__
        spellings = _spellings(name, rule, options, _schema_of(answer, GenerateJsonSchema))
        definition = Definition(
            name=name,
            rule=rule,
            rule_name=function.__name__,
            is_async=any(map(inspect.iscoroutinefunction, (rule, function))),
            options=options,
            parameters=Parameters(rule, options.exclude),
            value=value,
            llm_value=value if model_may_abstain else llm_value,
            answer=answer,
            may_abstain=required is not annotation,
            basis=spellings.default,
            spellings=spellings,
            value_schema=_schema_of(value, _LabelSchema),
            choices=literal_values(required),
            may_be_none=required is not annotation or annotation in (Any, object),
        )
        if options.learn:
            check_learnable(rule, definition.parameters.hidden, definition.value_schema)
        _claim_name(definition.name, function)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{function.__qualname__} cannot be a decision: {error}") from None
    return definition


def _check_answer(options: Options, rule_type: Any, model_may_abstain: bool) -> None:
    """Without `accept`, `answer=` can only be the rule's own optional type."""
    if options.answer is None or options.accept:
        return
    if not model_may_abstain or without_none(options.answer) != without_none(rule_type):
        raise TypeError("answer= needs accept=(answer, call), to turn it into the rule's type.")
    if without_none(rule_type) is rule_type:
        raise TypeError(
            "answer= lets the model answer None, so the rule's type must allow None too. Add "
            "`| None` to its annotation, or give accept=."
        )


def checked_deadline(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise TypeError(f"deadline must be a number of seconds, such as 2.0, not {seconds!r}.")
    if not 0 < seconds < threading.TIMEOUT_MAX:
        raise ValueError(f"deadline must be a finite number of seconds above 0, not {seconds!r}.")
    return float(seconds)


def _spellings(name: str, rule: Callable[..., Any], options: Options, schema: str) -> Spellings:
    # Without its defaults, since a set's order differs between processes.
    shape = schema and Repr(json.loads(schema, object_hook=lambda part: part | {"default": None}))
    asking = (options.version, options.prompt, options.llm, options.accept, shape)
    return Spellings(name, fingerprints(*asking), fingerprints(rule, options.compare))


class _LabelSchema(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        """pydantic's own lets any text pass for a `Decimal`."""
        digits = {"type": "string", "pattern": r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"}
        return {"anyOf": [{"type": "number"}, digits]}


def _schema_of(answer: AnswerType[Any], generator: type[GenerateJsonSchema]) -> str:
    try:
        schema = answer.adapter.json_schema(schema_generator=generator)
        return json.dumps(schema, sort_keys=True, default=str)
    except PydanticUserError:  # An `llm` hook or `accept` may give a type that has none.
        return ""


def _answer_type(annotation: Any, *, asked: bool) -> AnswerType[Any]:
    try:
        answer_type: AnswerType[Any] = AnswerType(annotation)
        answer_type.adapter.rebuild()  # It raises on a forward reference that is still undefined.
        if asked:
            _ = answer_type.schema
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise TypeError(
            f"pydantic cannot handle {annotation!r}. Use a Literal, an enum, a dataclass, a "
            f"pydantic model or the like. ({error.message.splitlines()[0]})"
        ) from None
    return answer_type


_owners: dict[str, tuple[str, str, str]] = {}


def defined_names() -> list[str]:
    """The names of the decisions that this process has defined."""
    return list(_owners)


def _claim_name(name: str, function: FunctionType) -> None:
    """A module may redefine its own decision (a reload, a notebook), but not take another's."""
    module, file, path = function.__module__, function.__code__.co_filename, function.__qualname__
    owner_module, owner_file, owner_path = _owners.setdefault(name, (module, file, path))
    same_file = owner_file == file and not file.startswith("<")  # A script that is also imported.
    if owner_module != module and not same_file:
        raise ValueError(
            f"the name {name!r} belongs to a decision in {owner_module}, and their logs would mix. "
            "Give one of them name='...'."
        )
    if owner_path != path and "<locals>" not in owner_path + path:
        message = f"{owner_path} and {path} are both logged as {name!r}. Give one name='...'."
        warn((name, "shared"), message)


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
