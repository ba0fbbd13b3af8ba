"""A small sequence tagger, which says how likely each word of a request is to ask for something.

It is a two-layer bidirectional LSTM over hashed features of words. `training/tagger.py` makes its
weights, and must be run again after a change to the tokens or the features.
"""

import re
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

KINDS = ("subject", "part", "action", "value")
"""Tag 0 is for any other word. Each kind then has two: for a phrase's start and for its rest."""
BUCKETS, LAYERS = 2**14, 2
WEIGHTS = Path(__file__).with_suffix(".npz")

_TOKEN = re.compile(r"[$\u00a3\u20ac#]?\w+(?:['\u2019.@-]\w+|(?<=\d)[,:]\d+)*%?|\n|\S")


def tokens_of(text: str) -> list[re.Match[str]]:
    return [*_TOKEN.finditer(text)]


def features_of(token: str) -> list[int]:
    """Its ends and its shape say something even of a word that training never saw."""
    word = re.sub(r"\d+", "0", token.lower().replace("\u2019", "'"))
    letters = ("X" if one.isupper() else "x" if one.isalpha() else one for one in token)
    shape = re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "0", "".join(letters)))
    found = (word, shape[:4], word[:3], word[:5], word[-1:], word[-2:], word[-3:])
    return [zlib.crc32(f"{at}{one!a}".encode()) % BUCKETS for at, one in enumerate(found)]


def probabilities(tokens: list[str]) -> Matrix:
    """For each of one or more tokens, a row with the probability of each tag."""
    weights = _weights()
    states = weights["embedding.weight"][[*map(features_of, tokens)]].sum(axis=1)
    for layer in range(LAYERS):
        forward = _lstm(states, f"l{layer}")
        backward = _lstm(states[::-1], f"l{layer}_reverse")[::-1]
        states = np.hstack([forward, backward])
    scores = states @ weights["output.weight"].T + weights["output.bias"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    found: Matrix = odds / odds.sum(axis=1, keepdims=True)
    return found


def _lstm(inputs: Matrix, layer: str) -> Matrix:
    """One direction of one layer, with the names and the order of gates that PyTorch uses."""
    names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    of_input, of_state, *biases = (_weights()[f"lstm.{name}_{layer}"] for name in names)
    state = cell = np.zeros(of_state.shape[1], np.float32)
    states = []
    for given in inputs @ of_input.T + sum(biases):
        gates = (given + of_state @ state).reshape(4, -1)
        admit, keep, _, emit = (1 + np.tanh(gates / 2)) / 2  # The sigmoid, with no overflow.
        cell = keep * cell + admit * np.tanh(gates[2])
        state = emit * np.tanh(cell)
        states.append(state)
    return np.stack(states)


@cache
def _weights() -> dict[str, Matrix]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
