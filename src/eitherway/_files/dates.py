"""Dates and times as apps and spreadsheets write them, with month names in many languages."""

import contextlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time
from functools import cache, lru_cache
from typing import Literal

Order = Literal["day-first", "month-first"]

_ENGLISH = ("en",)
_OTHER_LANGUAGES = (
    "de", "de-AT", "fr", "es", "it", "pt", "nl", "ca", "pl", "cs", "sk", "ro", "hu", "sv", "da",
    "nb", "fi", "tr", "ru", "uk", "el", "id",
)  # fmt: skip
# dateparser's months include words that often mean something else: Roman numerals (Czech "v" is
# "at"), two-letter words (Finnish "su" is Sunday, though Catalan "ag" is August), and two Czech
# abbreviations that fit both June and July.
_MISLEADING = re.compile(r"[ivx]+|(?!ag)..|cer|crv")
_WORD = re.compile(r"[^\W\d_]+")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_TIME = re.compile(
    r"(?<![\d:.+-])(\d\d?:\d\d[\d:.,]*\s*(?:[ap]\.?\s?m\.?)?\s*(?:z|utc|[+-]\d\d:?\d\d)?)"
    r"(?:uhr|h)?\s*$"
)
_MAX_LENGTH = 80


class DateColumn:
    """Reads a column's dates. Its other cells settle whether 03/04/2025 is in March.

    Args:
        order: The user's choice, for where the column does not settle it.
    """

    def __init__(self, cells: Iterable[str], *, order: Order | None = None) -> None:
        votes: dict[str, set[Order]] = defaultdict(set)
        for found in filter(None, map(_YEAR_LAST.search, cells)):
            if (int(found[1]) > 12) != (int(found[3]) > 12):
                votes[found[2]].add("day-first" if int(found[1]) > 12 else "month-first")
        # Each separator has its own vote. Countries that write dots put the day first.
        self._orders: dict[str, Order | None] = defaultdict(lambda: order, {".": "day-first"})
        self._orders.update({sign: won.pop() for sign, won in votes.items() if len(won) == 1})

    def readings(self, cell: str) -> list[datetime]:
        """List what the cell can mean: nothing, one date, or two, with the earlier first."""
        with contextlib.suppress(ValueError):
            return [datetime.fromisoformat(cell.strip())]
        text = unicodedata.normalize("NFKC", cell[:_MAX_LENGTH]).casefold()
        clock = _TIME.search(text)
        day = text[: clock.start()] if clock else text
        numeric = _YEAR_LAST.search(day)
        order = self._orders[numeric[2]] if numeric else "day-first"
        try:
            days = (
                {_day(day, order)} if order else {_day(day, "day-first"), _day(day, "month-first")}
            )
            at = _time(clock[1]) if clock else time()
        except (ValueError, OverflowError):
            return []
        return [datetime.combine(one, at) for one in sorted(days)]


@lru_cache(8192)
def _day(text: str, order: Order) -> date:
    from dateutil.parser import parse, parserinfo

    # dateutil takes missing parts from today and knows only English, so it gets exactly three.
    parts = re.findall(r"\d+", text)
    if len(parts) == 2:
        parts.insert(1, parserinfo.MONTHS[_month(text) - 1][0])
    elif len(parts) != 3 or not (_YEAR_LAST.search(text) or 4 in (len(parts[0]), len(parts[2]))):
        raise ValueError(text)
    year_first = len(parts[0]) == 4
    found = parse("/".join(parts), dayfirst=order == "day-first" and not year_first)
    # Given 32/01/25, dateutil would find a year wherever one fits.
    year = parts[0 if year_first else 2]
    if len(year) not in (2, 4) or found.year % 100 != int(year) % 100:
        raise ValueError(text)
    return found.date()


@lru_cache(8192)
def _time(text: str) -> time:
    from dateutil.parser import parse

    return parse(re.sub(r"([ap])\.?\s?m\.?", r"\1m", text).upper()).timetz()


def _month(text: str) -> int:
    """Find the last word that names a month: a weekday comes earlier, and may look the same."""
    for word in reversed(_words(text)):
        for languages in (_ENGLISH, _OTHER_LANGUAGES):
            if len(months := _months(languages).get(word, ())) == 1:
                return min(months)
    raise ValueError(text)


@cache
def _months(languages: tuple[str, ...]) -> dict[str, set[int]]:
    """Map each word for a month to its numbers. French "jui", say, has two."""
    # Only dateparser's vocabulary is used: its parser fills in missing parts, and reads "today".
    from dateparser.languages.loader import default_loader
    from dateutil.parser import parserinfo

    months, prefixes = defaultdict(set), defaultdict(set)
    for language in languages:
        vocabulary = default_loader.get_locale(language).info
        for number, (*_, in_english) in enumerate(parserinfo.MONTHS, 1):
            for name in vocabulary[in_english.lower()]:
                word = max(_words(name), key=len)  # Catalan has "de gener".
                if not _MISLEADING.fullmatch(word):
                    months[word].add(number)
                    prefixes[word[:3]].add(number)  # Some apps cut every name to three letters.
    return prefixes | months


def _words(text: str) -> list[str]:
    """Split text into words, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))
