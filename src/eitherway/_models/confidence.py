"""How sure a model was of its answer, from the log probabilities of its tokens."""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any

# A JSON string, and the colon if it is a key; or any other scalar, or an empty container.
_SCALAR = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?|(-?\d[\d.eE+-]*|true|false|null|\[\s*]|\{\s*})')
_OBJECT = re.compile(r'\{\s*["}]')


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
    start = text.find(">", thought_end) + 1 if (thought_end := text.rfind("</think")) >= 0 else 0
    spans = [(start, len(text))] if text[start:] else []  # Plain text counts as one value.
    if answer := _OBJECT.search(text, start):
        values = _SCALAR.finditer(text, answer.start(), text.rfind("}") + 1)
        spans = [value.span(1 if value[1] else 0) for value in values if not value[2]]
    chances = [
        math.exp(sums[bisect_left(ends, last) + 1] - sums[bisect_right(ends, first)])
        for first, last in spans
    ]
    return min((chance for chance in chances if 0 <= chance <= 1), default=None)
