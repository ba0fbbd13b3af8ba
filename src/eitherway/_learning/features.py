"""A call's arguments by name, as the texts and numbers that a learner reads."""

import contextlib
import hashlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import combinations
from typing import Any, NamedTuple

from eitherway._base.answer_codec import canonical_json
from eitherway._base.vocabulary import Unguessed
from eitherway._store.deployments import Fingerprint

MAX_CHARACTERS, MAX_PASSAGES, MAX_VALUES, MAX_DEPTH = 10_000, 250, 1000, 20
PASSAGE_LENGTH = 256
RULING, PARTITION = ":ruling", ":partition"
"""The paths of the rule's own answer, and where calls of several are read, of the partition."""

_PASSAGE = re.compile(
    rf"""\S.{{0,{PASSAGE_LENGTH - 1}}}? (?: (?<=[.!?])(?=\s) | (?<=[。！？]) | $ )  # A sentence,
       | \S.{{0,{PASSAGE_LENGTH - 1}}} (?=\s)  # or else as many words as fit,
       | \S{{1,{PASSAGE_LENGTH}}}""",  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)
_DECIMAL, _DATE = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?"), re.compile(r"\d{4}-\d\d-\d\d")
_LARGEST = 1e30
_MAX_POSITIONS = 32
_MAX_NUMBERS_PAIRED, _MAX_TEXTS_PAIRED = 5, 3
_FILE_KEYS = {"media_type", "size", "sha256"}


class Features(NamedTuple):
    """Keys are paths, such as `order.items[].price`. A fit decides which texts are categories."""

    texts: dict[str, str]
    numbers: dict[str, float]
    ruling: str = ""
    """The rule's own answer, from `ruling_of`."""
    unread: Unguessed | None = None
    """Why some part of the call is not here."""

    @classmethod
    def of(cls, arguments: object, ruling: str = "") -> "Features":
        """Read arguments as they are logged, so that a call and its record give the same."""
        if unread := unread_in(arguments):
            return cls({}, {}, unread=unread)
        found = cls({}, {}, ruling)
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            found._add(name, value)
        if any(len(passages(text)) > MAX_PASSAGES for text in found.texts.values()):
            return cls({}, {}, unread="too_long")
        found._add_relations()
        return found

    @classmethod
    def of_text(cls, text: str) -> "Features":
        """For a learned file, which reads one text."""
        is_too_long = len(text) > MAX_CHARACTERS or len(passages(text)) > MAX_PASSAGES
        return cls({"text": text[:MAX_CHARACTERS]}, {}, unread="too_long" if is_too_long else None)

    @property
    def is_empty(self) -> bool:
        return not (self.numbers or any(text.strip() for text in self.texts.values()))

    def text(self, path: str) -> str | None:
        return self.ruling if path == RULING else self.texts.get(path)

    @property
    def has_prose(self) -> bool:
        return any(map(_is_prose, self.texts.values()))

    @property
    def digest(self) -> int:
        """The same for calls that differ only in spacing, or in case short of shouting."""
        texts = {path: folded(text).split() for path, text in self.texts.items()}
        return digest_of(json.dumps([texts, self.numbers], sort_keys=True))

    def _add(self, path: str, value: Any) -> None:
        if isinstance(value, dict):
            for name, part in value.items():
                self._add(f"{path}.{name}", part)
        elif isinstance(value, list):
            self._add_list(path, value)
        elif isinstance(value, bool):
            self.texts[path] = json.dumps(value)
        elif isinstance(value, int | float):
            self.numbers[path] = float(max(-_LARGEST, min(_LARGEST, value)))
        elif value is not None and _DECIMAL.fullmatch(value):  # A `Decimal` is logged as text.
            self.numbers[path] = float(value)
        elif value is not None and (moment := _moment(value)):
            self.numbers[path] = moment.timestamp()
            self.numbers[f"{path}:weekday"] = moment.weekday()
            self.numbers[f"{path}:hour"] = moment.hour + moment.minute / 60
        elif value is not None:
            self.texts[path] = value

    def _add_list(self, path: str, items: list[Any]) -> None:
        """Pool the items, and keep apart those whose place is likely to matter."""
        self.numbers[f"{path}:count"] = len(items)
        texts, numbers = defaultdict[str, list[str]](list), defaultdict[str, list[float]](list)
        for item in items:
            (part := Features({}, {}))._add(f"{path}[]", item)
            for name, text in part.texts.items():
                texts[name].append(text)
            for name, number in part.numbers.items():
                numbers[name].append(number)
        self.texts.update({name: "\n".join(found) for name, found in texts.items()})
        for name, values in numbers.items():
            self.numbers.update({f"{name}:{f.__name__}": f(values) for f in (sum, min, max)})
        is_vector = len(items) <= _MAX_POSITIONS and all(map(_is_number, items))
        for index in range(len(items)) if is_vector else (0, -1):
            if "[" not in path:  # Nested lists would triple the paths at each level.
                self._add(f"{path}[{index}]", items[index])

    def _add_relations(self) -> None:
        """Many decisions compare two arguments: an amount and a balance, or two versions."""
        numbers = sorted(item for item in self.numbers.items() if ":" not in item[0])
        prose = sorted(item for item in self.texts.items() if _is_prose(item[1]))
        if len(numbers) <= _MAX_NUMBERS_PAIRED:
            for (first, a), (second, b) in combinations(numbers, 2):
                self.numbers[f"{first}:over:{second}"] = _contrast(a, b)
        if len(prose) <= _MAX_TEXTS_PAIRED:
            for (first, one), (second, other) in combinations(prose, 2):
                words, others = set(one.casefold().split()), set(other.casefold().split())
                self.numbers[f"{first}:shares:{second}"] = len(words & others) / len(words | others)
                self.numbers[f"{first}:over:{second}"] = _contrast(len(one), len(other))


def passages(text: str) -> list[str]:
    """A short text whole, and a long one by sentences, so that no one of them is drowned."""
    return (len(text) > PASSAGE_LENGTH and _PASSAGE.findall(text)) or [text[:PASSAGE_LENGTH]]


def folded(text: str) -> str:
    """Case says little, unless it is all capitals."""
    return text if text.isupper() else text.casefold()


def digest_of(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


def ruling_of(basis: str | None, value: object) -> str:
    """With the rule's fingerprint, since an answer of other code may mean something else."""
    return f"{Fingerprint.of(basis).rule}:{canonical_json(value)}"


def unread_in(arguments: object) -> Unguessed | None:
    characters = 0
    for count, (value, depth) in enumerate(_values(arguments)):
        if isinstance(value, dict) and value.keys() == _FILE_KEYS:
            return "file"
        characters += len(value) if isinstance(value, str) else 0
        if count > MAX_VALUES or depth > MAX_DEPTH or characters > MAX_CHARACTERS:
            return "too_long"
    return None


def _values(data: object, depth: int = 0) -> Iterator[tuple[object, int]]:
    yield data, depth
    if isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _values(part, depth + 1)


def _moment(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        if _DATE.match(text):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def _contrast(a: float, b: float) -> float:
    """From -1 to 1, in the order of `a / b`."""
    return (a - b) / (math.fabs(a) + math.fabs(b) or 1)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_prose(text: str) -> bool:
    return len(text.strip()) > 32 or len(text.split()) > 2
