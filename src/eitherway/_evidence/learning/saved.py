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
from eitherway._evidence.learning.classifier import Classifier
from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.grams import Grams

_FORMAT = 1
_ABOUT = "eitherway.json"
_ARRAYS = ("rarity", "by_grams", "by_meaning", "probe")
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
    encoder = classifier.encoder
    about = {
        "format": _FORMAT,
        "report": report,
        "threshold": threshold,
        "choices": classifier.choices,
        "encoder": encoder and encoder.name,
        "grams": list(classifier.grams.places),
    }
    arrays = (classifier.grams.rarity, classifier.by_grams, classifier.by_meaning)
    probe = encoder.one(_PROBE) if encoder else np.empty(0)
    draft = file.with_name(f".{file.name}.{os.getpid()}")  # A reader never sees half a file.
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_ABOUT, json.dumps(about))
            for name, array in zip(_ARRAYS, (*arrays, probe), strict=True):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def load(file: Path) -> Saved:
    try:
        about, (rarity, by_grams, by_meaning, probe), checksum = _contents(file)
        choices, grams, threshold = about["choices"], about["grams"], about["threshold"]
        if by_grams.shape != (len(rarity) + 1, len(choices)) or len(grams) != len(rarity):
            raise ValueError("its arrays do not fit together")
        name = about["encoder"]
    except Problem:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise Problem(
            f"{file} is not a whole learned file. Copy it as a binary file, or make it again with "
            "`eitherway learn`."
        ) from None
    encoder = Encoder(name, beside=file.parent, threads=1) if name else None
    if encoder and not _is_same(encoder.one(_PROBE), probe):
        raise Problem(f"The encoder {name} has changed since {file} was made. Learn it again.")
    classifier = Classifier(choices, Grams(grams, rarity), by_grams, encoder, by_meaning)
    return Saved(classifier, threshold, checksum)


def _contents(file: Path) -> tuple[Any, list[Any], int]:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise Problem(f"{file} is no learned file: it unpacks to over {_MOST_BYTES >> 20} MB.")
        about = json.loads(archive.read(_ABOUT))
        if about["format"] > _FORMAT:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        arrays = [
            np.load(io.BytesIO(archive.read(f"{n}.npy")), allow_pickle=False) for n in _ARRAYS
        ]
        checksum = zlib.crc32(repr([member.CRC for member in archive.infolist()]).encode())
    return about, arrays, checksum


def _is_same(vector: Any, probe: Any) -> bool:
    return bool(vector.shape == probe.shape and vector @ probe > _SAME_DIRECTION)
