"""Reads a list of plates as people type it, and asks where that could mean two things."""

import re
from collections.abc import Iterable

from eitherway.apps.coach._training.terms import Unit
from eitherway.plugin import Problem

Plate = tuple[float, int | None]
"""A size, and how many pairs there are. None means as many as needed."""

_PLATE = re.compile(r"(\d*\.?\d+)(kg|lb)?s?(?:x(\d*\.?\d+)(kg|lb)?s?)?")
_DECIMAL_COMMA = re.compile(r"(\d|12),(5|50|25|75|125)(?:kg|lbs?)?(?:x\d+)?")
_COUNT_OR_DECIMAL = re.compile(r"\dx\d,(5|25|75)")
_MAX_LIKELY_COUNT = 12


def parse_plates(text: str, unit: Unit) -> list[Plate]:
    """Parse "20x2 10 2.5", "20, 10, 2,5" or "45,25,10"."""
    text = re.sub(r"\s*[x×*]\s*", "x", text.lower())
    words = re.split(r",?[;\s]+", re.sub(r"\s+(?=kg|lb)", "", text).strip(" ,;"))
    return [plate for word in words for plate in _plates_in(word, unit)]


def format_plates(plates: Iterable[Plate], unit: Unit) -> str:
    def one(size: float, pairs: int | None) -> str:
        if not pairs:
            return f"{size:g}"
        return f"{size:g}{unit if _could_be_count_first(size, pairs) else ''}x{pairs}"

    return " ".join(one(*plate) for plate in plates)


def _plates_in(word: str, unit: Unit) -> list[Plate]:
    if _DECIMAL_COMMA.fullmatch(word):
        return [_plate(word.replace(",", "."), unit)]
    plates = [_plate(part, unit) for part in word.split(",")]
    sizes = [size for size, _ in plates]
    # In "20,10,2,5" the sizes do not keep to one order, which gives the decimal comma away.
    is_in_order = sizes in (sorted(set(sizes)), sorted(set(sizes), reverse=True))
    if not is_in_order or _COUNT_OR_DECIMAL.fullmatch(word):
        raise Problem(
            f"In {word[:40]!r}, which commas are decimal points? Put spaces between the plates, "
            "such as 20 10 2,5."
        )
    return plates


def _plate(word: str, unit: Unit) -> Plate:
    if not (found := _PLATE.fullmatch(word)):
        raise Problem(
            f"{word[:20]!r} is not a plate. List the sizes, such as 20 10 5 2.5, and write 20x2 "
            "where there are only two pairs."
        )
    size, count = float(found[1]), found[3] and float(found[3])
    if (written := found[2] or found[4]) not in (None, unit):
        raise Problem(f"{word[:20]!r} is in {written}, but the unit is {unit}. Change one of them.")
    if count and (found[4] or count % 1 or (not found[2] and _could_be_count_first(size, count))):
        raise Problem(
            f"Is {word[:20]!r} plates of {count:g} {unit}? Write the size first, with its unit, "
            f"and then how many pairs: {count:g}{unit}x{max(1, int(size) // 2)}."
        )
    return size, int(count) if found[3] else None


def _could_be_count_first(first: float, second: float) -> bool:
    return first % 1 == 0 and first <= _MAX_LIKELY_COUNT and second >= 5 and second % 5 == 0
