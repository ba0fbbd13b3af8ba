"""The coach's vocabulary."""

import re
import unicodedata
from typing import Literal, get_args

Lift = Literal["squat", "bench", "deadlift"]
Muscle = Literal[
    "quads", "hamstrings", "glutes", "lower_back", "upper_back", "chest", "shoulders", "triceps"
]
Kind = Literal["injury", "illness", "fatigue", "travel"]
Severity = Literal["minor", "moderate", "major"]
Unit = Literal["kg", "lb"]
DistanceUnit = Literal["km", "mi", "m"]
Day = Literal["heavy", "explosive", "rep"]

LIFTS: tuple[Lift, ...] = get_args(Lift)
MUSCLES: tuple[Muscle, ...] = get_args(Muscle)
KINDS: tuple[Kind, ...] = get_args(Kind)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

LIFT_NAMES: dict[Lift, str] = {"squat": "Squat", "bench": "Bench Press", "deadlift": "Deadlift"}

KG_IN = {"kg": 1.0, "lb": 0.45359237}
DISTANCE_WITH: dict[Unit, DistanceUnit] = {"kg": "km", "lb": "mi"}
METRES_IN = {"km": 1000.0, "mi": 1609.344, "m": 1.0, "yd": 0.9144, "ft": 0.3048, "cm": 0.01}


def spoken(name: str) -> str:
    return name.replace("_", " ")


def figure(number: float, places: int = 2) -> str:
    """Format a number with thousands separators and no trailing zeros."""
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def words(text: str) -> list[str]:
    """Split text into lower-case words, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text[:200].casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
