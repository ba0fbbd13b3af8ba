"""What a decision's hooks are given."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, overload

from eitherway._base.waiting import AWAITING
from eitherway._core.conversation import Conversation
from eitherway._core.ruling import Ruling
from eitherway._models.answer_type import answer_type_of

A = TypeVar("A")
B = TypeVar("B")


class Call:
    """One call of a decision, as `prompt`, `accept` and `llm` see it."""

    __slots__ = ("_conversation", "args", "ruling")

    def __init__(
        self, args: Mapping[str, Any], ruling: Ruling[Any], conversation: Conversation
    ) -> None:
        self.args = args
        """The arguments by name, with defaults, `self` and the excluded ones."""
        self.ruling = ruling
        """What the rule said."""
        self._conversation = conversation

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
        question = self._conversation.pose(None, prompt, answer_type_of(answer))
        judge = None if accept is None else lambda given: accept(given, self)
        return await question.answer(AWAITING, judge)
