"""A sentence encoder in ONNX, which knows that different words can mean the same."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eitherway._base.jsonable import sanitize
from eitherway._base.problem import Problem
from eitherway._evidence.learning.grams import Vector

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS, _LONGEST_TEXT = 128, 2000
_BATCH = 32


class Encoder:
    def __init__(self, name: str, *, beside: Path, threads: int) -> None:
        """`name` is a folder, which may be `beside` the learned file, or a Hugging Face id.

        Args:
            threads: 0 takes every core. With 1 there is no pool, which `fork` would break.
        """
        # Or ONNX Runtime would report to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.name = name
        tokenizer, model = _files(name, beside)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self._tokenise = _tokeniser(tokenizer)
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise Problem(f"The encoder {name} is damaged: {error}. Fetch it again.") from None
        self._inputs = [one.name for one in self._session.get_inputs()]

    def one(self, text: str) -> Vector:
        (vector,) = self._encoded([self._tokens(text)])
        return np.asarray(vector)

    def many(self, texts: Sequence[str]) -> Iterator[tuple[int, Vector]]:
        """Each text's place and its vector. Like lengths go together, to need little padding."""
        tokens = [self._tokens(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda place: len(tokens[place]))
        for start in range(0, len(order), _BATCH):
            places = order[start : start + _BATCH]
            yield from zip(places, self._encoded([tokens[p] for p in places]), strict=True)

    def _tokens(self, text: str) -> list[int]:
        *tokens, end = self._tokenise(sanitize(text[:_LONGEST_TEXT])).ids
        return [*tokens[: _MOST_TOKENS - 1], end]

    def _encoded(self, batch: list[list[int]]) -> Vector:
        ids, mask, kinds = np.zeros((3, len(batch), max(map(len, batch))), dtype=np.int64)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": kinds}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        summed = (states * mask[..., None].astype(states.dtype)).sum(axis=1)
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True))


def _tokeniser(file: str) -> Callable[[str], Any]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(file)
    if hasattr(tokenizer, "compile"):  # From 1.0. Apps that use transformers are held below it.
        return partial(tokenizer.compile().encode, padding=None)
    tokenizer.no_padding()
    return partial(tokenizer.encode)


def _files(name: str, beside: Path) -> list[str]:
    for folder in (beside / name, Path(name)):
        if all((folder / file).is_file() for file in _FILES):
            return [str(folder / file) for file in _FILES]

    from huggingface_hub import hf_hub_download

    # The cache comes first, so that an encoder once downloaded needs no network.
    with contextlib.suppress(Exception):
        return [hf_hub_download(name, file, local_files_only=True) for file in _FILES]
    try:
        return [hf_hub_download(name, file) for file in _FILES]
    except Exception as error:
        raise Problem(
            f"The encoder {name} is no folder with {' and '.join(_FILES)}, and could not be "
            f"downloaded from Hugging Face ({type(error).__name__}). Connect to the network once, "
            "or learn with --encoder FOLDER or --encoder none."
        ) from None
