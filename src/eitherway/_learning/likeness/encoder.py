"""An ONNX sentence encoder, which gives texts of similar meaning similar vectors."""

import contextlib
import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from huggingface_hub import get_session, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from tokenizers import Tokenizer

from eitherway._base.jsonable import sanitize
from eitherway._base.problem import Problem
from eitherway._base.settings import DEFAULT_ENCODER
from eitherway._learning.likeness.ngrams import Array, unit

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
import onnxruntime

MAX_TOKENS = 128
QUICKEST = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""The model's file, in order of preference."""
EXACT = QUICKEST[2:]

_TOKENIZER = "tokenizer.json"
_DATA_SUFFIXES = ("_data", ".data")  # As Optimum and PyTorch name a model's external data.
_REMEMBERED = 4096


class Files(NamedTuple):
    tokenizer: Path
    model: Path


class Encoder:
    def __init__(self, name: str, files: Files, *, threads: int) -> None:
        """With `threads=0` it uses every core. With 1 it has no pool, and so survives a `fork`."""
        self.name = name
        try:
            self._tokenize = _load_tokenizer(files.tokenizer)
            self._session = _load_model(files.model, threads)
        except Exception as error:
            raise Problem(
                f"The encoder {name} cannot be loaded: {error}. Fetch it again."
            ) from None
        self._inputs = {
            node.name: np.int32 if node.type == "tensor(int32)" else np.int64
            for node in self._session.get_inputs()
        }
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.encode = lru_cache(_REMEMBERED)(self._encode)
        """A call's text is usually still remembered when it becomes an example."""

    def remember_all(self) -> None:
        """For a command that meets each text several times, and then ends."""
        self.encode = lru_cache(None)(self._encode)

    def tokens(self, text: str) -> list[int]:
        return self._tokenize(sanitize(text)).ids or [0]

    def _encode(self, text: str) -> Array:
        """One text at a time, since an 8-bit model's result depends on the rest of its batch."""
        tokens, step = self.tokens(text), MAX_TOKENS - 2
        if len(tokens) <= MAX_TOKENS:
            return unit(self._run(tokens))
        first, *inner, last = tokens
        windows = ([first, *inner[at : at + step], last] for at in range(0, len(inner), step))
        return unit(np.sum([len(window) * self._run(window) for window in windows], axis=0))

    def _run(self, tokens: list[int]) -> Array:
        known: dict[str, Any] = {
            "input_ids": tokens,
            "attention_mask": [1] * len(tokens),
            "position_ids": range(len(tokens)),
        }
        feed = {
            name: np.array([known.get(name, [0] * len(tokens))], kind)
            for name, kind in self._inputs.items()
        }
        (states,) = self._session.run([self._output], feed)[0].astype(np.float32)
        return np.asarray(states.mean(axis=0) if states.ndim == 2 else states)


def _load_tokenizer(file: Path) -> Callable[[str], Any]:
    tokenizer = Tokenizer.from_file(str(file))
    if hasattr(tokenizer, "compile"):  # New in 1.0, which transformers does not allow yet.
        return partial(tokenizer.compile().encode, padding=None, truncation=None)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return partial(tokenizer.encode)


def _load_model(file: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The runtime refuses data behind a link that leaves the folder, as those of a hub's cache do.
    linked = [data for data in file.parent.glob(f"{file.name}?*") if data.is_symlink()]
    if buffers := [np.memmap(data, mode="r") for data in linked]:
        names, sizes = [data.name for data in linked], [*map(len, buffers)]
        options.add_external_initializers_from_files_in_memory(names, buffers, sizes)
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def load(
    name: str, models: tuple[str, ...] = QUICKEST, *, beside: Path, threads: int
) -> Encoder | None:
    """`name` is a folder, which may be relative to `beside`, a Hugging Face id, or `none`."""
    if name == "none":
        return None
    return Encoder(name, find_best(name, beside, models) or fetch(name, models), threads=threads)


def find_best(name: str, beside: Path, models: tuple[str, ...] = QUICKEST) -> Files | None:
    """As `find`, but the default is known to have each model, so another one will not do."""
    return find(name, beside, models[:1] if name == DEFAULT_ENCODER else models)


def fetch(name: str, models: tuple[str, ...] = QUICKEST) -> Files:
    """Download the encoder. Without a network, make do with any model of it that is here."""
    try:
        return _download(name, models)
    except Problem:
        if files := find(name, Path()):
            return files
        raise


def find(name: str, beside: Path, models: tuple[str, ...] = QUICKEST) -> Files | None:
    """The encoder's files, if they are on this machine. It uses no network."""
    folders = [beside / name, Path(name)]
    with contextlib.suppress(ValueError):  # The name is no Hugging Face id.
        if isinstance(cached := try_to_load_from_cache(name, _TOKENIZER), str):
            folders.append(Path(cached).parent)
    found = (Files(folder / _TOKENIZER, folder / model) for folder in folders for model in models)
    return next((files for files in found if all(map(Path.is_file, files))), None)


def prepare(name: str) -> None:
    """Import what a download would, which under gevent only the main thread can."""
    if name != "none" and not find_best(name, Path()):
        get_session()


def _download(name: str, models: tuple[str, ...]) -> Files:
    try:
        model, file = next(
            (model, file) for model in models if (file := _download_file(name, model))
        )
        for suffix in _DATA_SUFFIXES:
            _download_file(name, model + suffix)
        # Last, since `find` takes it as the sign that all the rest is there.
        return Files(Path(hf_hub_download(name, _TOKENIZER)), file)
    except Exception as error:
        cause = "it has no ONNX model" if isinstance(error, StopIteration) else type(error).__name__
        raise Problem(
            f"The encoder {name} is not a folder with {_TOKENIZER} and onnx/model.onnx, and could "
            f"not be downloaded from Hugging Face ({cause}). Connect to the network once, or set "
            "EITHERWAY_ENCODER (or --encoder) to a folder, or to none."
        ) from None


def _download_file(name: str, file: str) -> Path | None:
    """None if the hub answers that there is no such file."""
    try:
        return Path(hf_hub_download(name, file))
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        # A mirror may say 403, and the client wraps an answer that lacks the hub's own headers.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if response is not None and response.status_code in (403, 404):
            return None
        raise
