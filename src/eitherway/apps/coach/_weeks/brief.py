"""A brief: some of a week's statements, chosen by code or by the model."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field, WithJsonSchema

import eitherway as ew
from eitherway.apps.coach._training.values import Line, Value
from eitherway.apps.coach._weeks.claims import claims_in, is_harmless
from eitherway.apps.coach._weeks.statements import Statement

Letter = Literal["A", "B", "C", "D", "E", "F", "G", "H"]

_LETTERS: tuple[Letter, ...] = get_args(Letter)
_STATEMENTS = 3
_LONGEST_FRAME = 200

_Frame = Annotated[
    Line, Field(max_length=_LONGEST_FRAME), WithJsonSchema({"type": "string", "maxLength": 80})
]


class Choice(BaseModel):
    facts: list[Letter] = Field(min_length=1, max_length=_STATEMENTS)
    greeting: _Frame
    advice: _Frame


class Brief(Value):
    text: str
    opening: str = ""
    statements: tuple[str, ...]
    """Their keys."""
    closing: str = ""

    def reworded(self, true: Sequence[Statement]) -> "Brief":
        """The same choice in other units."""
        return _assembled(self.statements, true, self.opening, self.closing)


def by_code(true: Sequence[Statement]) -> Brief:
    totals, *notable = (statement.key for statement in true)
    if notable[:1] in (["gap"], ["first"]):  # These set the scene for the totals.
        return _assembled([notable[0], totals, *notable[1 : _STATEMENTS - 1]], true)
    return _assembled([*notable[: _STATEMENTS - 1], totals], true)


def prompt_for(true: Sequence[Statement]) -> str:
    facts = "\n".join(f"{letter}. {s.text}" for letter, s in zip(_LETTERS, true, strict=False))
    return (
        f"Facts about an athlete's week of training:\n{facts}\n\n"
        "You are their coach. Choose the letters of the two or three facts that matter most, in "
        "reading order. They are printed for you, between your greeting and your advice. Those are "
        "each one short sentence, with no number, comparison, change, exercise or measure in it.\n"
        'For example: {"facts": ["B", "A"], "greeting": "Good work this week.", '
        '"advice": "Sleep well and eat well."}'
    )


def by_model(choice: Choice, true: Sequence[Statement]) -> Brief:
    """Raises `Reject`."""
    offered = dict(zip(_LETTERS, true, strict=False))
    if unknown := [letter for letter in choice.facts if letter not in offered]:
        raise ew.Reject(f"There is no fact {unknown[0]}. Choose from {', '.join(offered)}.")
    if claims := claims_in(f"{choice.greeting} {choice.advice}"):
        raise ew.Reject(
            "Only the facts may hold a figure, a change or what was measured. Write the greeting "
            f"and the advice as plain encouragement, without: {', '.join(claims[:12])}."
        )
    keys = list(dict.fromkeys(offered[letter].key for letter in choice.facts))
    # A comparison across a break would mislead without the break, and one fact is no brief.
    gap = [s.key for s in true if s.key == "gap" and s.key not in keys]
    spare = [s.key for s in true if s.key not in gap + keys][: max(0, 2 - len(gap + keys))]
    frame = (words if is_harmless(words) else "" for words in (choice.greeting, choice.advice))
    return _assembled([*gap, *spare, *keys], true, *frame)


def _assembled(
    keys: Sequence[str], true: Sequence[Statement], opening: str = "", closing: str = ""
) -> Brief:
    texts = {statement.key: statement.text for statement in true}
    kept = tuple(key for key in keys if key in texts) or (true[0].key,)
    sentences = [_sentence(opening), *map(texts.__getitem__, kept), _sentence(closing)]
    text = " ".join(dict.fromkeys(filter(None, sentences)))
    return Brief(text=text, opening=opening, statements=kept, closing=closing)


def _sentence(words: str) -> str:
    """Closed by a full stop, so that it cannot run into a statement and negate it."""
    words = words.strip(" ,:;-'\u2013\u2014").lstrip(".!? ")
    return words and words[0].upper() + words[1:] + "." * (words[-1] not in ".!?")
