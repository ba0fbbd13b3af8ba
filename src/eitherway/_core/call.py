"""What a decision's hooks are given."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar, overload

from eitherway._core.prompting import Accept
from eitherway._core.ruling import Ruling
from eitherway._models.answer_type import AnswerType, answer_type_of

AskModel = Callable[[str, AnswerType[Any], Accept | None], Awaitable[Any]]

A = TypeVar("A")
B = TypeVar("B")


class Call:
    """One call of a decision, as `prompt`, `accept` and `llm` see it."""

    __slots__ = ("_ask_model", "args", "ruling")

    def __init__(self, args: Mapping[str, Any], ruling: Ruling[Any], ask_model: AskModel) -> None:
        self.args = args
        """The arguments by name, with defaults, `self` and the excluded ones."""
        self.ruling = ruling
        """What the rule said."""
        self._ask_model = ask_model

    @overload
    async def ask(self, prompt: str, answer: type[A], /) -> A: ...
    @overload
    async def ask(
        self, prompt: str, answer: type[A], /, *, accept: Callable[[A, "Call"], B]
    ) -> B: ...
    @overload
    async def ask(
        self, prompt: str, answer: object, /, *, accept: Callable[[Any, "Call"], Any] | None = None
    ) -> Any: ...

    async def ask(
        self, prompt: str, answer: object, /, *, accept: Callable[[Any, "Call"], Any] | None = None
    ) -> Any:
        """Ask the decision's model for an `answer` of any type that pydantic can validate.

        It shares the call's deadline, and has the decision's `repairs` to itself. If the model
        fails this raises; let that through, and the decision falls back with the right reason.

        Args:
            prompt: The whole prompt. The arguments are not added to it.
            accept: Converts or clamps the answer, or raises `Reject` to have it repaired.
        """
        accept_answer = None if accept is None else lambda value: accept(value, self)
        return await self._ask_model(prompt, answer_type_of(answer), accept_answer)
