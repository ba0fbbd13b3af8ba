"""A saved classifier: a zip of NumPy arrays, with JSON metadata. Loading it runs no code.

The same bytes are a learned file, and a learner's fit in the store.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._learning.classifier import Classifier
from eitherway._learning.encoder import Encoder
from eitherway._learning.format_1 import Format1Classifier

_FORMAT = 2
_METADATA = "eitherway.json"
_ARRAYS = ("digests", "vectors", "vector_weights", "idf", "ngram_weights")
_MAX_BYTES = 64 * 2**20
# This text's vector is saved, to detect an encoder that has changed but kept its name.
_PROBE = "Is this the encoder that the classifier was fitted with?"
_MIN_COSINE = 0.999


class Saved(NamedTuple):
    classifier: Classifier | Format1Classifier
    threshold: float | None  # The lowest score at which the classifier is sure. None for never.
    checksum: int


def is_learned_file(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return _METADATA in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def to_bytes(classifier: Classifier, threshold: float | None, report: dict[str, Any]) -> bytes:
    """`report` is for people who open the file, and is never read back."""
    metadata = {
        "format": _FORMAT,
        "report": report,
        "threshold": threshold,
        "choices": classifier.choices,
        "encoder": classifier.encoder and classifier.encoder.name,
    }
    arrays = {name: getattr(classifier, name) for name in _ARRAYS}
    arrays["vectors"] = classifier.vectors.astype(np.float16)
    if classifier.encoder:
        arrays["probe"] = classifier.encoder.encode(_PROBE)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(_METADATA, json.dumps(metadata))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    return data.getvalue()


def write(file: Path, data: bytes) -> None:
    """Atomically, so that a running app never loads half a file."""
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with open(partial, "wb", opener=owner_only) as opened:
            opened.write(data)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def load(
    source: Path | IO[bytes], name: str, encoder_named: Callable[[str], Encoder | None]
) -> Saved:
    """Raises `Problem`, which calls the source by `name`."""
    try:
        metadata, arrays, checksum = _read(source, name)
        encoder = encoder_named(metadata["encoder"]) if metadata["encoder"] else None
        if encoder and not _is_same_encoder(encoder, arrays["probe"]):
            raise Problem(
                f"The encoder {encoder.name} has changed since {name} was made. Learn it again."
            )
        kind = Format1Classifier if metadata["format"] == 1 else _classifier
        return Saved(kind(metadata, arrays, encoder), metadata["threshold"], checksum)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise Problem(
            f"{name} is damaged or not a learned file. Copy it in binary mode, or make it again "
            "with `eitherway learn`."
        ) from None


def _read(source: Path | IO[bytes], name: str) -> tuple[Any, dict[str, Any], int]:
    with zipfile.ZipFile(source) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > _MAX_BYTES:
            raise Problem(f"{name} is not a learned file: it holds over {_MAX_BYTES >> 20} MB.")
        metadata = json.loads(archive.read(_METADATA))
        if metadata["format"] > _FORMAT:
            raise Problem(f"A newer eitherway wrote {name}. Upgrade eitherway.")
        arrays = {
            part.removesuffix(".npy"): np.load(io.BytesIO(archive.read(part)), allow_pickle=False)
            for part in archive.namelist()
            if part != _METADATA
        }
    return metadata, arrays, zlib.crc32(repr([member.CRC for member in members]).encode())


def _classifier(metadata: Any, arrays: dict[str, Any], encoder: Encoder | None) -> Classifier:
    arrays["vectors"] = arrays["vectors"].astype(np.float32)
    found = Classifier(metadata["choices"], encoder, *(arrays[name] for name in _ARRAYS))
    columns = len(found.choices) + 1
    shapes = found.vector_weights.shape, found.ngram_weights.shape
    if shapes != ((len(found.vectors), columns), (len(found.idf), columns)):
        raise ValueError("its parts do not fit together")
    return found


def _is_same_encoder(encoder: Encoder, saved_probe: Any) -> bool:
    probe = encoder.encode(_PROBE)
    return bool(probe.shape == saved_probe.shape and probe @ saved_probe >= _MIN_COSINE)
