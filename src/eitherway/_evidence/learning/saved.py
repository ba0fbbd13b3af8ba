"""The learned file: NumPy's zip of arrays, with its particulars as JSON. Nothing in it is code."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eitherway._base.problem import Problem
from eitherway._evidence.learning.classifier import Classifier, Meaning
from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.grams import Grams

_FORMAT = 1
_ABOUT = "eitherway.json"
_OF_MEANING = Meaning._fields[1:]
_MOST_BYTES = 64 * 2**20
# Its vector tells whether an encoder of the same name is still the same encoder.
_PROBE = "Is this the encoder that the classifier was fitted with?"
_SAME_DIRECTION = 0.999


class Saved(NamedTuple):
    classifier: Classifier
    threshold: float | None
    """The least score at which it is sure. None if it never is."""
    checksum: int


def is_learned_file(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return _ABOUT in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def save(
    file: Path, classifier: Classifier, threshold: float | None, report: dict[str, Any]
) -> None:
    """`report` is for whoever opens the file."""
    meaning = classifier.meaning
    about = {
        "format": _FORMAT,
        "report": report,
        "threshold": threshold,
        "choices": classifier.choices,
        "encoder": meaning and meaning.encoder.name,
        "grams": list(classifier.grams.places),
    }
    arrays = {"rarity": classifier.grams.rarity, "by_grams": classifier.by_grams}
    if meaning:
        arrays.update(zip(_OF_MEANING, meaning[1:], strict=True), probe=meaning.encoder.one(_PROBE))
    draft = file.with_name(f".{file.name}.{os.getpid()}")  # A reader never sees half a file.
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_ABOUT, json.dumps(about))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def load(file: Path) -> Saved:
    try:
        about, arrays, checksum = _contents(file)
        choices, grams = about["choices"], Grams(about["grams"], arrays["rarity"])
        if arrays["by_grams"].shape != (len(grams.places) + 1, len(choices)):
            raise ValueError("its parts do not fit together")
        meaning = _meaning(file, about["encoder"], arrays) if about["encoder"] else None
        classifier = Classifier(choices, grams, arrays["by_grams"], meaning)
        return Saved(classifier, about["threshold"], checksum)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise Problem(
            f"{file} is not a whole learned file. Copy it as a binary file, or make it again with "
            "`eitherway learn`."
        ) from None


def _contents(file: Path) -> tuple[Any, dict[str, Any], int]:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > _MOST_BYTES:
            raise Problem(f"{file} is no learned file: it unpacks to over {_MOST_BYTES >> 20} MB.")
        about = json.loads(archive.read(_ABOUT))
        if about["format"] > _FORMAT:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != _ABOUT
        }
    return about, arrays, zlib.crc32(repr([member.CRC for member in members]).encode())


def _meaning(file: Path, name: str, arrays: dict[str, Any]) -> Meaning:
    encoder = Encoder(name, beside=file.parent, threads=1)
    now, then = encoder.one(_PROBE), arrays["probe"]
    if now.shape != then.shape or now @ then < _SAME_DIRECTION:
        raise Problem(f"The encoder {name} has changed since {file} was made. Learn it again.")
    return Meaning(encoder, *(arrays[key] for key in _OF_MEANING))
