"""A saved classifier: a zip of NumPy arrays, with JSON metadata. Loading it runs no code.

The same bytes are a learned file, and a learner's fit in the store. In format 3 the metadata holds
the classifier as a tree of parts, `{"part": TYPE, ...}`, and arrays, `{"array": NAME}`.
"""

import dataclasses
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
from eitherway._learning.answers import Answers
from eitherway._learning.classifier import Classifier
from eitherway._learning.corrections.corrector import Corrector
from eitherway._learning.features import Features
from eitherway._learning.fields import Field
from eitherway._learning.formats.format_1 import Format1Classifier
from eitherway._learning.formats.format_2 import Format2Classifier
from eitherway._learning.likeness.columns import Category, Number
from eitherway._learning.likeness.encoder import EXACT, QUICKEST, Encoder
from eitherway._learning.likeness.kernel import Factor, Kernel
from eitherway._learning.likeness.ngrams import Array
from eitherway._learning.likeness.text import Text
from eitherway._learning.likeness.token_table import TokenTable
from eitherway._learning.regression import Head
from eitherway._learning.thresholds import Thresholds

_FORMAT = 3
_METADATA = "eitherway.json"
_PARTS = (Answers, Category, Classifier, Factor, Field, Head, Kernel, Number, Text, Thresholds)
_BY_NAME: dict[str, Any] = {part.__name__: part for part in (*_PARTS, Corrector, TokenTable)}
_HALVED = ("vectors", "targets")  # The largest arrays, which half precision is enough for.
_MAX_BYTES = 256 * 2**20
# This text's vector is saved, to detect an encoder that has changed but kept its name.
_PROBE = "Is this the encoder that the classifier was fitted with?"
_MIN_COSINE = 0.97  # An 8-bit model's vectors vary a little with the processor.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
)


class Saved(NamedTuple):
    classifier: Classifier | Format1Classifier | Format2Classifier
    encoder: Encoder | None
    threshold: float | None
    """In formats 1 and 2, the lowest score at which the classifier is sure. None for never."""
    checksum: int


def is_learned_file(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return _METADATA in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def to_bytes(classifier: Classifier, encoder: Encoder | None, report: dict[str, Any]) -> bytes:
    """`report` is for people who open the file, and is never read back."""
    arrays = {"probe": encoder.encode(_PROBE)} if encoder else {}
    metadata = {
        "format": _FORMAT,
        "report": report,
        "encoder": encoder and encoder.name,
        "classifier": _packed(classifier, "", arrays),
    }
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
    source: Path | IO[bytes],
    name: str,
    encoder_named: Callable[[str, tuple[str, ...]], Encoder | None],
) -> Saved:
    """Raises `Problem`, which calls the source by `name`."""
    try:
        metadata, arrays, checksum = _read(source, name)
        older: Any = {1: Format1Classifier, 2: Format2Classifier}.get(metadata["format"])
        models = EXACT if older else QUICKEST
        encoder = encoder_named(metadata["encoder"], models) if metadata["encoder"] else None
        if encoder and not _is_same_encoder(encoder, arrays["probe"]):
            raise Problem(
                f"The encoder {encoder.name} has changed since {name} was made. Learn it again."
            )
        if older:
            return Saved(older(metadata, arrays, encoder), encoder, metadata["threshold"], checksum)
        classifier: Classifier = _unpacked(metadata["classifier"], arrays)
        classifier.predict(Features({}, {}), encoder)  # It raises if the parts do not fit together.
        return Saved(classifier, encoder, None, checksum)
    except _DAMAGE:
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


def _packed(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[key := f"{len(arrays)}-{name}"] = value.astype("f2") if name in _HALVED else value
        return {"array": key}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        parts = {name: _packed(getattr(value, name), name, arrays) for name in names}
        return {"part": type(value).__name__, **parts}
    is_list = isinstance(value, list | tuple)
    return [_packed(item, name, arrays) for item in value] if is_list else value


def _unpacked(data: Any, arrays: dict[str, Array]) -> Any:
    match data:
        case {"array": name}:
            array = arrays.pop(name)
            return array.astype(np.float32) if array.dtype == np.float16 else array
        case {"part": kind, **parts}:
            return _BY_NAME[kind](
                **{str(name): _unpacked(one, arrays) for name, one in parts.items()}
            )
        case list():
            return [_unpacked(item, arrays) for item in data]
    return data


def _is_same_encoder(encoder: Encoder, saved_probe: Any) -> bool:
    probe = encoder.encode(_PROBE)
    return bool(probe.shape == saved_probe.shape and probe @ saved_probe >= _MIN_COSINE)
