"""An ONNX sentence encoder, which gives texts of similar meaning similar vectors."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eitherway._base.jsonable import sanitize
from eitherway._base.problem import Problem
from eitherway._evidence.learning.tfidf import Vector

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS, _MAX_CHARACTERS = 128, 2000
_BATCH_SIZE = 32


class Encoder:
    def __init__(self, name: str, *, beside: Path, threads: int) -> None:
        """Load `name`: a folder, which may be relative to `beside`, or a Hugging Face id.

        Args:
            threads: 0 uses every core. 1 uses no thread pool, and so survives a `fork`.
        """
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.name = name
        tokenizer, model = _find_files(name, beside)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self._tokenize = _load_tokenizer(tokenizer)
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise Problem(f"The encoder {name} is damaged: {error}. Fetch it again.") from None
        self._inputs = [node.name for node in self._session.get_inputs()]

    def encode(self, text: str) -> Vector:
        (vector,) = self._encode_batch([self._tokens(text)])
        return np.asarray(vector)

    def encode_many(self, texts: Sequence[str]) -> Iterator[tuple[int, Vector]]:
        """Yield each text's index and vector. Texts are batched by length to limit padding."""
        tokens = [self._tokens(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda i: len(tokens[i]))
        for start in range(0, len(order), _BATCH_SIZE):
            batch = order[start : start + _BATCH_SIZE]
            yield from zip(batch, self._encode_batch([tokens[i] for i in batch]), strict=True)

    def _tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokenize(sanitize(text[:_MAX_CHARACTERS])).ids
        return [*tokens[: _MAX_TOKENS - 1], end]

    def _encode_batch(self, batch: list[list[int]]) -> Vector:
        ids, mask, type_ids = np.zeros((3, len(batch), max(map(len, batch))), dtype=np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": type_ids}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        summed = (states * mask[..., None].astype(states.dtype)).sum(axis=1)
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True))


def _load_tokenizer(file: str) -> Callable[[str], Any]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(file)
    if hasattr(tokenizer, "compile"):  # New in 1.0, which transformers does not allow yet.
        return partial(tokenizer.compile().encode, padding=None)
    tokenizer.no_padding()
    return partial(tokenizer.encode)


def _find_files(name: str, beside: Path) -> list[str]:
    for folder in (beside / name, Path(name)):
        if all((folder / file).is_file() for file in _FILES):
            return [str(folder / file) for file in _FILES]

    from huggingface_hub import hf_hub_download

    # Try the cache first, so that a downloaded encoder needs no network.
    with contextlib.suppress(Exception):
        return [hf_hub_download(name, file, local_files_only=True) for file in _FILES]
    try:
        return [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:
        raise Problem(
            f"The encoder {name} is not a folder with {' and '.join(_FILES)}, and could not be "
            f"downloaded from Hugging Face ({type(error).__name__}). Connect to the network once, "
            "or learn with --encoder FOLDER or --encoder none."
        ) from None
