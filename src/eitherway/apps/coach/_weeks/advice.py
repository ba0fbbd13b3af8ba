"""What a lifter could focus on next. Code offers only the advice that the week's facts support."""

from collections.abc import Iterator
from typing import NamedTuple

from eitherway.apps.coach._training.terms import LIFTS
from eitherway.apps.coach._weeks.facts import Facts

# A volume past these shares of the earlier week's is a jump, or a drop.
_JUMP, _DROP = 1.2, 0.7
_LONG_STREAK = 4


class Advice(NamedTuple):
    key: str
    text: str


def applicable(facts: Facts) -> list[Advice]:
    """The most pressing first. The last applies to any week."""
    return [Advice(key, f"Next week, {text}") for key, text in _found(facts)]


def _found(facts: Facts) -> Iterator[tuple[str, str]]:
    if facts.gap_weeks:
        yield "ease_in", "keep building back gradually."
    elif before := facts.compared_with:
        # Only past every earlier week, since any week after a deload is a jump.
        is_highest = facts.is_top_tonnage and not facts.has_a_slip
        if is_highest and facts.tonnage_kg > before.tonnage_kg * _JUMP > 0:
            yield "hold_volume", "keep the volume where it is, and let your body catch up."
        for sport, totals in facts.sports.items():
            if sport in before.sports and totals.metres > before.sports[sport].metres * _JUMP > 0:
                yield f"hold_{sport}", f"keep your {sport}s no longer than they are now."
        if not facts.days_so_far:  # Until the week is over, what is missing may still come.
            if facts.workouts < before.workouts * _DROP:
                yield "routine", "pick your training days in advance."
            for lift in LIFTS:
                if lift in before.best_max_kg and lift not in facts.best_max_kg:
                    yield f"include_{lift}", f"make room for the {lift} again."
    if any(record.kind in ("weight", "estimated_max") for record in facts.records):
        yield "consolidate", "repeat your new bests with clean technique before you add weight."
    if facts.streak >= _LONG_STREAK:
        yield "recover", "take an extra rest day if you feel worn down."
    yield "steady", "keep to your plan, and sleep and eat well."
