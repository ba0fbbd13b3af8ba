"""Tells which of a log's many names are one exercise."""

from functools import lru_cache

from eitherway.apps.coach._training.terms import Lift, words

# Any other word makes another exercise: front, goblet, Smith, dumbbell, Romanian, incline.
_SAYS_NOTHING = frozenset(
    {"barbell", "bb", "competition", "comp", "with", "langhantel", "barre", "barra", "bilanciere"}
    | {"a", "la", "de", "con", "com", "mit", "avec"}
)
_NAMES: dict[Lift, tuple[str, ...]] = {
    "squat": (
        *("squat", "back squat", "full squat", "high bar squat", "low bar squat"),
        *("high bar back squat", "low bar back squat", "highbar squat", "lowbar squat"),
        *("kniebeuge", "kniebeugen", "sentadilla", "agachamento"),
    ),
    "bench": (
        *("bench", "bench press", "benchpress", "flat bench", "flat bench press"),
        *("bench press medium grip", "bankdrücken", "développé couché", "press banca"),
        *("supino", "supino reto", "panca piana"),
    ),
    "deadlift": (
        *("deadlift", "dead lift", "conventional deadlift", "sumo deadlift"),
        *("kreuzheben", "soulevé terre", "peso muerto", "levantamento terra", "stacco da terra"),
    ),
}


@lru_cache(maxsize=4096)
def identity(name: str) -> str:
    """The same for all names of an exercise. For a main lift it is that lift."""
    key = _key(name)
    return _LIFTS.get(key, key)


def is_assisted(name: str) -> bool:
    """Then its weight is a help, and no load."""
    return "assisted" in identity(name)


def _key(name: str) -> str:
    telling = [w.removesuffix("s") for w in dict.fromkeys(words(name)) if w not in _SAYS_NOTHING]
    return " ".join(telling if "to" in telling else sorted(telling)) or name  # Low to high.


_LIFTS = {_key(name): lift for lift, names in _NAMES.items() for name in names}
