"""How sure a model was of its answer, from the log probabilities of its tokens."""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any

# A JSON string, and the colon if it is a key; or any other scalar.
_SCALAR = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?|(-?\d[\d.eE+-]*|true|false|null)')


def confidence_of(logprobs: Any) -> float | None:
    """The probability of the answer's least likely value, or None without usable logprobs.

    Keys and punctuation do not count, since the schema forces those.
    """
    try:
        tokens = [str(entry["token"]) for entry in logprobs]
        sums = [0.0, *accumulate(min(0.0, float(entry["logprob"])) for entry in logprobs)]
    except (LookupError, TypeError, ValueError):
        return None
    text, ends = "".join(tokens), list(accumulate(map(len, tokens)))
    after_thinking = text.rfind("</think") + 1
    start, end = text.find("{", after_thinking), text.rfind("}")
    if start < 0:  # A bare value.
        start, end = text.find(">", after_thinking) + 1 if after_thinking else 0, len(text)
    spans = [
        found.span(1 if found[3] is None else 3)
        for found in _SCALAR.finditer(text, start, end)
        if not found[2]
    ]
    chances = [
        math.exp(sums[bisect_left(ends, last) + 1] - sums[bisect_right(ends, first)])
        for first, last in spans
    ]
    return min((chance for chance in chances if 0 <= chance <= 1), default=None)
