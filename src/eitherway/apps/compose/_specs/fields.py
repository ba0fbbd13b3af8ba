"""Completes a spec's fields: each gets a type that suits its label, a key and sample data."""

import re
import tomllib
import unicodedata
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from eitherway.apps.compose._corpus.entries import FieldSpec, FieldType
from eitherway.apps.compose._language.phrases import GRAMMAR, PREPOSITIONS
from eitherway.apps.compose._language.sections import LAYOUTS
from eitherway.apps.compose._language.words import singular
from eitherway.apps.compose._subjects.catalog import samples_for


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w-]+", text.lower()))


def _singulars(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(singular, words))


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


_TABLE = _table("fields")
_MEANINGS: dict[tuple[str, ...], dict[str, Any]] = {
    _words(phrase): meaning
    for meaning in _TABLE["meanings"]
    for phrase in meaning["words"].split(",")
}
# Either number finds a word, unless both are listed: a guest is a person, and guests are counted.
_MEANINGS = {_singulars(words): meaning for words, meaning in _MEANINGS.items()} | _MEANINGS
_SAMPLES: dict[tuple[str, ...], list[str]] = {
    _singulars(_words(noun)): samples
    for nouns, samples in _table("samples").items()
    for noun in nouns.split(",")
}
_ACTIONS = frozenset(_TABLE["actions"]["words"].replace(",", " ").split())
_TYPICAL_LABELS: dict[FieldType | None, str] = {"date": "date", "time": "time", "number": "count"}
_NAMES = ("name", "title")
_MAX_NOUN_WORDS = 2


@dataclass(frozen=True)
class Field:
    label: str
    type: FieldType
    key: str
    options: Sequence[str]
    samples: Sequence[str]
    spec: FieldSpec

    def sample(self, index: int) -> str:
        return self.samples[index % len(self.samples)]


def completed(specs: Sequence[FieldSpec], subject: str = "") -> list[Field]:
    """`subject` is what the fields describe. The samples of a bare "name" are made from it."""
    fields: list[Field] = []
    for spec in specs:
        key = free_key(spec.key or key_of(spec.label), {field.key for field in fields})
        samples = spec.options or _samples_of_type(spec) or _samples(spec.label, subject)
        options = spec.options or (samples if _meaning(spec.label).get("samples") else samples[:4])
        fields.append(
            Field(spec.label, type_of(spec), key, [*dict.fromkeys(options)], samples, spec)
        )
    return fields


def type_of(spec: FieldSpec) -> FieldType:
    if spec.type:
        return spec.type
    if spec.range or spec.options:
        return "slider" if spec.range else "choice"
    found: FieldType = _meaning(spec.label).get("type", "text")
    return found


def is_action(label: str) -> bool:
    """Whether a label reads as a command. "Pay" does, and "pay date" does not."""
    first, *rest = label.lower().split()
    return first in _ACTIONS and not (rest and _meaning(rest[-1]))


def is_known(label: str) -> bool:
    return bool(_meaning(label))


def is_computed(label: str) -> bool:
    """Whether a form shows it and does not ask for it, as with a total."""
    return bool(_meaning(label).get("is_computed"))


def key_of(label: str) -> str:
    """Made from the label alone, so that it stays with its field when others come and go."""
    key = "_".join(re.findall(r"[a-z0-9]+", label.lower()))[:40].lstrip("0123456789_")
    letters = (c for c in unicodedata.normalize("NFKD", label) if c.isalnum())
    if key and all(map(str.isascii, letters)):
        return key
    return f"{key or 'field'}_{zlib.crc32(label.casefold().encode()):08x}"


def free_key(wanted: str, taken: Collection[object]) -> str:
    key = f"{wanted}_{len(taken) + 1}" if wanted in taken else wanted
    while key in taken:
        key += "_"
    return key


def _is_a_question(label: str) -> bool:
    return not GRAMMAR["questions"].isdisjoint(_words(label)[:1])


def _noun(label: str) -> tuple[str, ...]:
    """A "depth in metres" is a depth."""
    words = _words(label.partition("(")[0])
    return (*words[:1], *takewhile(lambda word: word not in PREPOSITIONS, words[1:]))


def _meaning(label: str) -> dict[str, Any]:
    words, noun = _words(label.partition("(")[0]), _noun(label)
    question = words[:1] if _is_a_question(label) else ()
    tries = (words, words[:2], question, noun[-2:], noun[-1:], words[:1], words[-1:])
    keys = (key for said in tries for key in (said, _singulars(said)))
    return next((_MEANINGS[key] for key in keys if key in _MEANINGS), {})


def _samples_of_type(spec: FieldSpec) -> Sequence[str]:
    """For a label that says nothing itself: its type's, or counts if it is a plural."""
    if _meaning(spec.label):
        return ()
    last = spec.label.lower().rpartition(" ")[2]
    is_a_plural = singular(last) != last and not _is_a_question(spec.label)
    kind = spec.type or ("number" if is_a_plural else None)
    samples: Sequence[str] = _meaning(_TYPICAL_LABELS.get(kind, "")).get("samples", ())
    return samples


def _samples(label: str, subject: str) -> Sequence[str]:
    # Letters alone, since A2UI 1.0 reads a heading that is bound to these as Markdown.
    words = re.findall(r"[^\W_]+", re.sub(r"['\u2019]s\b", "", label))
    last = words[-1].lower() if words else ""
    if last in _NAMES and len(words) == 1:
        things = [word for word in re.findall(r"[^\W_]+", subject) if word.lower() not in LAYOUTS]
        tries = [*things[-1:], "person" if last == "name" and not things else "heading"]
    else:
        tries = [label, " ".join(words[:-1])] if last in _NAMES else [label]
    for text in tries:
        if samples := _meaning(text).get("samples") or samples_for(text):
            return list(samples)
    return _samples_of_noun(tries[-1]) or _stand_ins(words)


def _samples_of_noun(label: str) -> Sequence[str]:
    words, noun = _singulars(_words(label)), _singulars(_noun(label))
    if words[:1] in (("which",), ("what",)):  # "Which barn is full" asks for a barn.
        return _meaning(" ".join(words[1:2])).get("samples") or _SAMPLES.get(words[1:2], ())
    tries = (noun[-2:], noun[-1:], words[-1:], words[:1])
    return next((_SAMPLES[key] for key in tries if key in _SAMPLES), ())


def _stand_ins(words: Sequence[str]) -> Sequence[str]:
    """A barn may be "Barn A", but a clause with a letter after it is nonsense."""
    if words and words[0].lower() == "which":
        words = words[1:2]
    if len(words) > _MAX_NOUN_WORDS or _is_a_question(" ".join(words)):
        return _SAMPLES["text",]
    name = " ".join(words) or "Sample"
    return [f"{name[0].upper()}{name[1:]} {letter}" for letter in "ABCD"]
