"""Recognises an exercise under the many names that logs give it."""

import re
from functools import lru_cache

from eitherway.apps.coach._training.terms import Lift, words

# Any other word makes it a different exercise: front, goblet, Smith, dumbbell, Romanian, incline.
_STOP_WORDS = frozenset(
    {"barbell", "bb", "competition", "comp", "with", "langhantel", "barre", "barra", "bilanciere"}
    | {"a", "la", "de", "con", "com", "mit", "avec"}
)
_NAMES: dict[Lift, str] = {
    "squat": "squat, back squat, full squat, high bar squat, low bar squat, high bar back squat, "
    "low bar back squat, highbar squat, lowbar squat, kniebeuge, kniebeugen, sentadilla, "
    "agachamento",
    "bench": "bench, bench press, benchpress, flat bench, flat bench press, bench press medium "
    "grip, bankdrücken, développé couché, press banca, supino, supino reto, panca piana",
    "deadlift": "deadlift, dead lift, conventional deadlift, sumo deadlift, kreuzheben, "
    "soulevé terre, peso muerto, levantamento terra, stacco da terra",
}

# How "assisted" starts in the languages of Strong and Hevy. The second kind can also mean
# "supported", as in a chest-supported row, and so counts only in brackets.
_ASSISTED = "assist asistid unterstützt geassisteerd wspomagan yard\u0131ml гравитрон"
_ASSISTED_IN_BRACKETS = (
    "hilfe unterstützung ondersteund asyst destekli поддержк помощ підтримк допомог"
)
_ASSISTED_UNSPACED = (
    "辅助 輔助 補助 アシスト 어시스트 보조"  # These scripts join it to other words.
)


@lru_cache(maxsize=4096)
def identity(name: str) -> str:
    """Return a key shared by all names of an exercise. A main lift's key is its `Lift`."""
    key = _key(name)
    return _LIFTS.get(key, key)


@lru_cache(maxsize=4096)
def is_assisted(name: str) -> bool:
    """Whether the logged weight helps the lifter, as on an assisted pull-up, and is not a load."""
    in_brackets = " ".join(re.findall(r"\(([^()]*)\)", name))
    return (
        any(word.startswith(tuple(words(_ASSISTED))) for word in words(name))
        or any(word.startswith(tuple(words(_ASSISTED_IN_BRACKETS))) for word in words(in_brackets))
        or any(mark in name for mark in _ASSISTED_UNSPACED.split())
    )


def _key(name: str) -> str:
    kept = [w.removesuffix("s") for w in dict.fromkeys(words(name)) if w not in _STOP_WORDS]
    # Word order is ignored, except in names such as "low to high".
    return " ".join(kept if "to" in kept else sorted(kept)) or name


_LIFTS = {_key(name): lift for lift, names in _NAMES.items() for name in names.split(", ")}
