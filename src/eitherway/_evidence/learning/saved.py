"""The learned file: a zip of NumPy arrays, with JSON metadata. Loading it runs no code."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eitherway._base.problem import Problem
from eitherway._evidence.learning.classifier import Classifier, EmbeddingModel
from eitherway._evidence.learning.encoder import Encoder
from eitherway._evidence.learning.tfidf import Tfidf

_FORMAT = 1
_METADATA = "eitherway.json"
_EMBEDDING_KEYS = ("by_vector", "landmarks", "by_nearness")  # `EmbeddingModel`'s arrays, on disk.
_MAX_BYTES = 64 * 2**20
# This text's vector is saved, to detect an encoder that has changed but kept its name.
_PROBE = "Is this the encoder that the classifier was fitted with?"
_MIN_COSINE = 0.999


class Saved(NamedTuple):
    classifier: Classifier
    threshold: float | None  # The lowest score at which the classifier is sure. None for never.
    checksum: int


def is_learned_file(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return _METADATA in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def save(
    file: Path, classifier: Classifier, threshold: float | None, report: dict[str, Any]
) -> None:
    """Write the file atomically. `report` is for people who open it, and is never read back."""
    embedding = classifier.embedding
    metadata = {
        "format": _FORMAT,
        "report": report,
        "threshold": threshold,
        "choices": classifier.choices,
        "encoder": embedding and embedding.encoder.name,
        "grams": list(classifier.tfidf.vocabulary),
    }
    arrays = {"rarity": classifier.tfidf.idf, "by_grams": classifier.ngram_weights}
    if embedding:
        arrays.update(zip(_EMBEDDING_KEYS, embedding[1:], strict=True))
        arrays["probe"] = embedding.encoder.encode(_PROBE)
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_METADATA, json.dumps(metadata))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def load(file: Path) -> Saved:
    try:
        metadata, arrays, checksum = _read(file)
        choices, tfidf = metadata["choices"], Tfidf(metadata["grams"], arrays["rarity"])
        if arrays["by_grams"].shape != (len(tfidf.vocabulary) + 1, len(choices)):
            raise ValueError("its parts do not fit together")
        embedding = _load_embedding(file, name, arrays) if (name := metadata["encoder"]) else None
        classifier = Classifier(choices, tfidf, arrays["by_grams"], embedding)
        return Saved(classifier, metadata["threshold"], checksum)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise Problem(
            f"{file} is damaged or not a learned file. Copy it in binary mode, or make it again "
            "with `eitherway learn`."
        ) from None


def _read(file: Path) -> tuple[Any, dict[str, Any], int]:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > _MAX_BYTES:
            raise Problem(f"{file} is not a learned file: it holds over {_MAX_BYTES >> 20} MB.")
        metadata = json.loads(archive.read(_METADATA))
        if metadata["format"] > _FORMAT:
            raise Problem(f"A newer eitherway wrote {file}. Upgrade eitherway.")
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != _METADATA
        }
    return metadata, arrays, zlib.crc32(repr([member.CRC for member in members]).encode())


def _load_embedding(file: Path, name: str, arrays: dict[str, Any]) -> EmbeddingModel:
    encoder = Encoder(name, beside=file.parent, threads=1)
    probe, saved_probe = encoder.encode(_PROBE), arrays["probe"]
    if probe.shape != saved_probe.shape or probe @ saved_probe < _MIN_COSINE:
        raise Problem(f"The encoder {name} has changed since {file} was made. Learn it again.")
    return EmbeddingModel(encoder, *(arrays[key] for key in _EMBEDDING_KEYS))
