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
_MAX_STATEMENTS = 3
_MAX_FREE_TEXT = 200

_FreeText = Annotated[
    Line, Field(max_length=_MAX_FREE_TEXT), WithJsonSchema({"type": "string", "maxLength": 80})
]


class Choice(BaseModel):
    facts: list[Letter] = Field(min_length=1, max_length=_MAX_STATEMENTS)
    greeting: _FreeText
    advice: _FreeText


class Brief(Value):
    text: str
    opening: str = ""
    statements: tuple[str, ...]
    """The `Statement.key` of each chosen statement."""
    closing: str = ""

    def reworded(self, statements: Sequence[Statement]) -> "Brief":
        """Rebuild the brief from the same statements, worded in other units."""
        return _assemble(self.statements, statements, self.opening, self.closing)


def by_code(statements: Sequence[Statement]) -> Brief:
    totals, *notable = (statement.key for statement in statements)
    if notable[:1] in (["gap"], ["first"]):  # These set the scene for the totals.
        return _assemble([notable[0], totals, *notable[1 : _MAX_STATEMENTS - 1]], statements)
    return _assemble([*notable[: _MAX_STATEMENTS - 1], totals], statements)


def prompt_for(statements: Sequence[Statement]) -> str:
    facts = "\n".join(f"{key}. {s.text}" for key, s in zip(_LETTERS, statements, strict=False))
    return (
        f"Facts about an athlete's week of training:\n{facts}\n\n"
        "You are their coach. Choose the letters of the two or three facts that matter most, in "
        "reading order. They are printed for you, between your greeting and your advice. Those are "
        "each one short sentence, with no number, comparison, change, exercise or measure in it.\n"
        'For example: {"facts": ["B", "A"], "greeting": "Good work this week.", '
        '"advice": "Sleep well and eat well."}'
    )


def by_model(choice: Choice, statements: Sequence[Statement]) -> Brief:
    """Build a brief from the model's choice, or raise `Reject` to have it try again."""
    offered = dict(zip(_LETTERS, statements, strict=False))
    if unknown := [letter for letter in choice.facts if letter not in offered]:
        raise ew.Reject(f"There is no fact {unknown[0]}. Choose from {', '.join(offered)}.")
    if claims := claims_in(f"{choice.greeting} {choice.advice}"):
        raise ew.Reject(
            "Only the facts may hold a figure, a change or what was measured. Write the greeting "
            f"and the advice as plain encouragement, without: {', '.join(claims[:12])}."
        )
    keys = list(dict.fromkeys(offered[letter].key for letter in choice.facts))
    # A comparison across a break would mislead without the break, and one fact is too few.
    gap = [s.key for s in statements if s.key == "gap" and s.key not in keys]
    padding = [s.key for s in statements if s.key not in gap + keys][: max(0, 2 - len(gap + keys))]
    free_text = (words if is_harmless(words) else "" for words in (choice.greeting, choice.advice))
    return _assemble([*gap, *padding, *keys], statements, *free_text)


def _assemble(
    keys: Sequence[str], statements: Sequence[Statement], opening: str = "", closing: str = ""
) -> Brief:
    texts = {statement.key: statement.text for statement in statements}
    kept = tuple(key for key in keys if key in texts) or (statements[0].key,)
    sentences = [_sentence(opening), *map(texts.__getitem__, kept), _sentence(closing)]
    text = " ".join(dict.fromkeys(filter(None, sentences)))
    return Brief(text=text, opening=opening, statements=kept, closing=closing)


def _sentence(words: str) -> str:
    """Capitalise and end with a full stop, so that the words cannot negate the next statement."""
    words = words.strip(" ,:;-'\u2013\u2014").lstrip(".!? ")
    return words and words[0].upper() + words[1:] + ("" if words[-1] in ".!?" else ".")
