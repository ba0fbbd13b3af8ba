"""What a decision's hooks are given."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, overload

from eitherway._base.file import File
from eitherway._core.ask.prompting import Accept
from eitherway._core.ruling import Ruling
from eitherway._models.answer_type import AnswerType, answer_type_of
from eitherway._models.exchange import Tokens, count_tokens
from eitherway._models.model import ModelLike, Models, checked_models

AskModel = Callable[
    [str, AnswerType[Any], Accept | None, tuple[File, ...], Sequence[ModelLike]], Awaitable[Any]
]
Report = Callable[[str | None, Tokens | None], None]

A = TypeVar("A")
B = TypeVar("B")


class Call:
    """One call of a decision, as `prompt`, `accept` and `llm` see it."""

    __slots__ = ("_ask_model", "_report", "args", "ruling")

    def __init__(
        self, args: Mapping[str, Any], ruling: Ruling[Any], ask_model: AskModel, report: Report
    ) -> None:
        self.args = args
        """The arguments by name, with defaults, `self` and the excluded ones."""
        self.ruling = ruling
        """What the rule said."""
        self._ask_model, self._report = ask_model, report

    @overload
    async def ask(
        self,
        prompt: str,
        answer: type[A],
        /,
        *,
        files: Iterable[File] = (),
        model: Models | None = None,
    ) -> A: ...
    @overload
    async def ask(
        self,
        prompt: str,
        answer: type[A],
        /,
        *,
        accept: Callable[[A, "Call"], B],
        files: Iterable[File] = (),
        model: Models | None = None,
    ) -> B: ...
    @overload
    async def ask(
        self,
        prompt: str,
        answer: object,
        /,
        *,
        accept: Callable[[Any, "Call"], Any] | None = None,
        files: Iterable[File] = (),
        model: Models | None = None,
    ) -> Any: ...

    async def ask(
        self,
        prompt: str,
        answer: object,
        /,
        *,
        accept: Callable[[Any, "Call"], Any] | None = None,
        files: Iterable[File] = (),
        model: Models | None = None,
    ) -> Any:
        """Ask the decision's model for an `answer` of any type that pydantic can validate.

        It shares the call's deadline, and has the decision's `repairs` to itself. If the model
        fails this raises; let that through, and the decision falls back with the right reason.

        Args:
            prompt: The whole prompt. The arguments are not added to it.
            accept: Converts or clamps the answer, or raises `Reject` to have it repaired.
            files: Images and PDFs to send with the prompt.
            model: A model or a list of them, in place of the decision's.
        """
        accept_answer = None if accept is None else lambda value: accept(value, self)
        models = () if model is None else checked_models(model)
        return await self._ask_model(
            prompt, answer_type_of(answer), accept_answer, tuple(files), models
        )

    def report(
        self,
        *,
        model: str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
    ) -> None:
        """Tell the log of one request that the hook made with a client of its own.

        Args:
            model: As `provider:name`, so that it can be priced.
            input_tokens: With `output_tokens`. Unless both are given, the cost is unknown.
        """
        if not isinstance(model, str | None):
            raise TypeError(f"model must be a string, such as 'openai:gpt-6-luna', not {model!r}.")
        tokens = count_tokens(input_tokens or 0, output_tokens or 0)
        if tokens is None:
            raise ValueError(
                f"Tokens must be whole numbers from 0, not {input_tokens!r} and {output_tokens!r}."
            )
        self._report(model, None if None in (input_tokens, output_tokens) else tokens)
