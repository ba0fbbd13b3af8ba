"""A decision as it was defined, with every mistake in it caught at once."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from pydantic import PydanticUndefinedAnnotation, PydanticUserError
from pydantic.json_schema import GenerateJsonSchema

from eitherway._base.notices import has_warned, warn
from eitherway._base.vocabulary import suggest
from eitherway._core.define.fingerprint import Repr, fingerprints
from eitherway._core.define.learnable import subject_of
from eitherway._core.define.options import Options
from eitherway._core.define.signature import Parameters, literal_values, value_type, without_none
from eitherway._learning.learner import Subject
from eitherway._models.answer_type import AnswerType
from eitherway._store.bases import Spellings


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    rule: Callable[..., Any]
    rule_name: str
    is_async: bool
    options: Options
    parameters: Parameters
    annotation: Any
    """The rule's return type, without `Ruling`."""
    value: AnswerType[Any]
    """Validates that type. Overrides have it too."""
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
    model_may_abstain: bool
    answer_choices: frozenset[Any]
    """The values of what the model fills in, if that is a `Literal`."""
    is_divided: bool
    """Whether it has `partition=` or `choices=`."""
    subject: Subject | None
    """None without `learn=`."""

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
        parameters, value_schema = (
            Parameters(rule, options.exclude),
            _schema_of(value, _LabelSchema),
        )
        filled_in = required if options.answer is None else without_none(options.answer)
        if options.choices and not _is_text(filled_in):
            raise TypeError("choices= lists strings, so the model's answer must be a str.")
        subject = None
        if options.learn:
            learned = _schema_of(answer, _LabelSchema)
            subject = subject_of(rule, options, parameters.hidden, learned, value_schema)
        definition = Definition(
            name=name,
            rule=rule,
            rule_name=function.__name__,
            is_async=any(map(inspect.iscoroutinefunction, (rule, function))),
            options=options,
            parameters=parameters,
            annotation=annotation,
            value=value,
            llm_value=value if model_may_abstain else llm_value,
            answer=answer,
            may_abstain=required is not annotation,
            basis=spellings.default,
            spellings=spellings,
            value_schema=value_schema,
            choices=literal_values(required),
            may_be_none=required is not annotation or annotation in (Any, object),
            model_may_abstain=model_may_abstain,
            answer_choices=literal_values(filled_in),
            is_divided=options.partition is not None or options.choices is not None,
            subject=subject,
        )
        _claim_name(definition.name, function)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{function.__qualname__} cannot be a decision: {error}") from None
    return definition


def _is_text(annotation: Any) -> bool:
    return annotation is str or {*map(type, literal_values(annotation))} == {str}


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
