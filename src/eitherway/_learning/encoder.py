"""An ONNX sentence encoder, which gives texts of similar meaning similar vectors."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import get_session, hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

from eitherway._base.jsonable import sanitize
from eitherway._base.problem import Problem
from eitherway._learning.ngrams import Array
from eitherway._learning.training_data import MAX_CHARACTERS

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
import onnxruntime

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 128
_BATCH_SIZE = 8


class Encoder:
    def __init__(self, name: str, files: Sequence[str], *, threads: int) -> None:
        """Load the files that `find` or `download` gave.

        Args:
            threads: 0 uses every core. 1 uses no thread pool, and so survives a `fork`.
        """
        self.name = name
        tokenizer, model = files
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self._tokenize = _load_tokenizer(tokenizer)
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise Problem(f"The encoder {name} is damaged: {error}. Fetch it again.") from None
        self._inputs = [node.name for node in self._session.get_inputs()]

    def encode(self, text: str) -> Array:
        (vector,) = self._encode_batch([self._tokens(text)])
        return np.asarray(vector)

    def encode_many(self, texts: Sequence[str]) -> Iterator[tuple[int, Array]]:
        """Yield each text's index and vector. Texts are batched by length to limit padding."""
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        for start in range(0, len(order), _BATCH_SIZE):
            batch = order[start : start + _BATCH_SIZE]
            vectors = self._encode_batch([self._tokens(texts[i]) for i in batch])
            yield from zip(batch, vectors, strict=True)

    def _tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokenize(sanitize(text[:MAX_CHARACTERS])).ids
        return [*tokens[: _MAX_TOKENS - 1], end]

    def _encode_batch(self, batch: list[list[int]]) -> Array:
        ids, mask, type_ids = np.zeros((3, len(batch), max(map(len, batch))), dtype=np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": type_ids}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        summed = (states * mask[..., None].astype(states.dtype)).sum(axis=1)
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True))


def _load_tokenizer(file: str) -> Callable[[str], Any]:
    tokenizer = Tokenizer.from_file(file)
    if hasattr(tokenizer, "compile"):  # New in 1.0, which transformers does not allow yet.
        return partial(tokenizer.compile().encode, padding=None)
    tokenizer.no_padding()
    return partial(tokenizer.encode)


def load(name: str, *, beside: Path, threads: int) -> Encoder | None:
    """`name` is a folder, which may be relative to `beside`, a Hugging Face id, or `none`."""
    if name == "none":
        return None
    return Encoder(name, find(name, beside) or download(name), threads=threads)


def find(name: str, beside: Path) -> list[str] | None:
    """The encoder's files, if they are on this machine. It uses no network."""
    for folder in (beside / name, Path(name)):
        if all((folder / file).is_file() for file in _FILES):
            return [str(folder / file) for file in _FILES]
    with contextlib.suppress(ValueError):  # The name is no Hugging Face id.
        cached = [try_to_load_from_cache(name, file) for file in _FILES]
        if all(isinstance(path, str) for path in cached):
            return [*map(str, cached)]
    return None


def prepare(name: str) -> None:
    """Import what a download would, which under gevent only the main thread can."""
    if name != "none" and not find(name, Path()):
        get_session()


def download(name: str) -> list[str]:
    try:
        return [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:
        raise Problem(
            f"The encoder {name} is not a folder with {' and '.join(_FILES)}, and could not be "
            f"downloaded from Hugging Face ({type(error).__name__}). Connect to the network once, "
            "or set EITHERWAY_ENCODER (or --encoder) to a folder, or to none."
        ) from None
