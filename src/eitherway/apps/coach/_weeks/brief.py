"""A brief: true statements and a piece of advice, worded by code. Code or the model chooses them.

The model's own words go only in the note, which is shown apart and marked as the AI's.
"""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, Field, WithJsonSchema

import eitherway as ew
from eitherway.apps.coach._training.values import Line, Value
from eitherway.apps.coach._weeks.advice import Advice, applicable
from eitherway.apps.coach._weeks.facts import Facts
from eitherway.apps.coach._weeks.statements import Statement, statements
from eitherway.apps.coach._weeks.units import Units

FactLetter = Literal["A", "B", "C", "D", "E", "F", "G", "H"]
FocusLetter = Literal["P", "Q", "R", "S", "T"]

_MAX_STATEMENTS = 3
_MAX_NOTE_ASKED, _MAX_NOTE_KEPT = 160, 400
_SETTING = ("in_progress", "gap")  # A comparison would mislead without these.
_NUMBER_WORD = re.compile(
    r"\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh"
    r"|nine)teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundreds?|thousands?|percent)\b",
    re.IGNORECASE,
)


class Choice(BaseModel):
    facts: list[FactLetter] = Field(min_length=1, max_length=_MAX_STATEMENTS)
    focus: FocusLetter
    note: Annotated[Line, WithJsonSchema({"type": "string", "maxLength": _MAX_NOTE_ASKED})]


class Offer(NamedTuple):
    """All that a week's brief may say."""

    statements: list[Statement]
    advice: list[Advice]

    @classmethod
    def of(cls, facts: Facts, units: Units) -> Self:
        return cls(statements(facts, units), applicable(facts))

    @property
    def fact_letters(self) -> dict[str, Statement]:
        optional = [one for one in self.statements if one.key not in _SETTING]
        return dict(zip(get_args(FactLetter), optional, strict=False))

    @property
    def focus_letters(self) -> dict[str, Advice]:
        return dict(zip(get_args(FocusLetter), self.advice, strict=False))


class Brief(Value):
    text: str
    statements: tuple[str, ...]
    """The key of each chosen statement, as `focus` is that of the advice."""
    focus: str | None = None
    note: str | None = None

    def reworded(self, offer: Offer) -> "Brief":
        """Rebuild the brief from the same statements, worded in other units."""
        return _assemble(self.statements, offer, self.focus, self.note)


def by_code(offer: Offer, *, with_focus: bool = False) -> Brief:
    totals, *notable = (one.key for one in offer.statements if one.key != "in_progress")
    keys = [*notable[: _MAX_STATEMENTS - 1], totals]
    if notable[:1] in (["gap"], ["first"]):  # These set the scene for the totals.
        keys = [notable[0], totals, *notable[1 : _MAX_STATEMENTS - 1]]
    return _assemble(keys, offer, offer.advice[0].key if with_focus else None)


def prompt_for(offer: Offer) -> str:
    setting = " ".join(one.text for one in offer.statements if one.key in _SETTING)
    facts = "\n".join(f"{letter}. {one.text}" for letter, one in offer.fact_letters.items())
    advice = "\n".join(f"{letter}. {one.text}" for letter, one in offer.focus_letters.items())
    return (
        f"You coach an athlete. {setting}\n\nFacts about their week:\n{facts}\n\n"
        f"Possible advice:\n{advice}\n\n"
        "In `facts`, give the letters of the two or three facts that matter most, in reading "
        "order. In `focus`, give the letter of the best advice. In `note`, write one short, warm "
        "sentence of your own to the athlete, with no numbers in it."
    )


def by_model(choice: Choice, offer: Offer) -> Brief:
    """Build a brief from the model's choice, or raise `Reject` to have it try again."""
    facts, advice = offer.fact_letters, offer.focus_letters
    if unknown := [letter for letter in choice.facts if letter not in facts]:
        raise ew.Reject(f"There is no fact {unknown[0]}. Choose from {', '.join(facts)}.")
    if choice.focus not in advice:
        raise ew.Reject(f"There is no advice {choice.focus}. Choose from {', '.join(advice)}.")
    keys = list(dict.fromkeys(facts[letter].key for letter in choice.facts))
    padding = [one.key for one in facts.values() if one.key not in keys][: max(0, 2 - len(keys))]
    return _assemble([*padding, *keys], offer, advice[choice.focus].key, _shown(choice.note))


def _shown(note: str) -> str | None:
    """A note with a figure is left out, and costs the lifter nothing else."""
    has_figure = any(map(str.isnumeric, note)) or _NUMBER_WORD.search(note)
    return None if has_figure or len(note) > _MAX_NOTE_KEPT else note or None


def _assemble(
    keys: Sequence[str], offer: Offer, focus: str | None, note: str | None = None
) -> Brief:
    texts = {statement.key: statement.text for statement in offer.statements}
    kept = tuple(key for key in dict.fromkeys([*_SETTING, *keys]) if key in texts)
    sentences = [texts[key] for key in kept] + [
        one.text for one in offer.advice if one.key == focus
    ]
    text = " ".join(sentences or [offer.statements[0].text])
    return Brief(text=text, statements=kept, focus=focus, note=note)
