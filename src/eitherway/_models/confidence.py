"""How sure a model was of its answer, from the log probabilities of its tokens.

A token counts if the schema left the model a choice there. That is so for a value's own tokens,
and for some punctuation: the `"}` after `order` turns down `order_status`, and the `":` before
`null` turns down the `":"` of a string. Doubt about forced keys and spacing says nothing.
"""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from eitherway._models.exchange import Failure
from eitherway._models.parsing import without_thinking
from eitherway._models.schema import Json, Schema

Span = tuple[int, int]

_LEXEME = re.compile(r'"(?:[^"\\]|\\.)*+"|[\w.+-]+|\S')
_OBJECT = re.compile(r'\{\s*["}]')
_MAX_DRAFTS = 200
_ANY: Json = {}

_decoder = json.JSONDecoder()


def confidence_of(logprobs: Any, reply: str, schema: Schema) -> float | None:
    """The probability of the answer's least likely value, or None without usable logprobs."""
    try:
        tokens = [str(entry["token"]) for entry in logprobs]
        sums = [0.0, *accumulate(min(0.0, float(entry["logprob"])) for entry in logprobs)]
        text, ends = "".join(tokens), list(accumulate(map(len, tokens)))
        spans = _answer_spans(text, without_thinking(reply), schema)
    except (LookupError, TypeError, ValueError, RecursionError, Failure):
        return None
    chances = [
        math.exp(sums[bisect_left(ends, last) + 1] - sums[bisect_right(ends, first)])
        for first, last in spans
    ]
    return min((chance for chance in chances if 0 <= chance <= 1), default=None)


def _answer_spans(text: str, reply: str, schema: Schema) -> list[Span]:
    """Thinking is marked in many ways, but the answer always comes last, and is in the reply."""
    start = text.rfind(reply)
    first, last = (start, start + len(reply)) if start >= 0 else (0, len(text))
    answer, read_to = None, 0
    for opening in islice(_OBJECT.finditer(text, first, last), _MAX_DRAFTS):
        if opening.start() >= read_to:
            try:
                found, read_to = _decoder.raw_decode(text, opening.start())
            except ValueError:
                continue
            if not answer or schema.fields & found.keys() or not schema.fields:
                answer = opening.start(), read_to
    if not answer:  # Plain text counts as one value.
        return [(first, last)] if last > first else []
    reader = _Reader([*_LEXEME.finditer(text, *answer)], schema)
    return [*reader.value([schema.whole])]


class _Reader:
    """Walks valid JSON beside its schema, and yields the span of each value that was chosen."""

    def __init__(self, lexemes: list[re.Match[str]], schema: Schema) -> None:
        self._lexemes, self._schema, self._next = lexemes, schema, 0

    def value(self, nodes: list[Json], *, is_item: bool = False) -> Iterator[Span]:
        options = [option for node in nodes for option in self._options(node)] or [_ANY]
        before, opening = self._lexemes[max(0, self._next - 1)], self._take()
        # Punctuation is tokenised with its neighbours, so a choice of it starts at the colon.
        is_opening_chosen = is_item or _may_open_differently(options)
        start = min(before.start(), opening.start()) if is_opening_chosen else opening.start()
        if opening[0] in "[{":
            if self._peek()[0] in "]}":
                yield start, self._take().end()
                return
            if is_opening_chosen:
                yield start, opening.end()
            yield from self._items(options) if opening[0] == "[" else self._fields(options)
            return
        is_string, end = opening[0].startswith('"'), opening.end()
        if is_string:  # Its quotes count only if they were a choice.
            is_ending_chosen = _may_go_on(opening[0][:-1], options) or opening[0] == '""'
            start, end = start + (not is_opening_chosen), end - (not is_ending_chosen)
        elif opening[0][-1].isdigit() and _may_go_on(opening[0], options):
            end += 1
        yield start, max(end, start + 1)

    def _items(self, options: list[Json]) -> Iterator[Span]:
        items = [node for option in options if isinstance(node := option.get("items"), dict)]
        while True:
            yield from self.value(items, is_item=True)
            if (separator := self._take())[0] == "]":
                yield separator.span()  # It might have gone on.
                return

    def _fields(self, options: list[Json]) -> Iterator[Span]:
        objects = [option for option in options if option.get("type", "object") == "object"]
        while True:
            key, _ = self._take(), self._take()
            nodes = [one.get("properties", {}).get(json.loads(key[0])) for one in objects]
            if not all(nodes):  # A map's key, or one that tells the members of a union apart.
                yield key.start() + 1, max(key.end() - 1, key.start() + 2)
            others = [one.get("additionalProperties") for one in objects]
            yield from self.value([node for node in nodes + others if isinstance(node, dict)])
            if self._take()[0] == "}":
                return

    def _options(self, node: Json) -> list[Json]:
        node = self._schema.resolved(node)
        members = node.get("anyOf") or node.get("oneOf")
        return [one for member in members for one in self._options(member)] if members else [node]

    def _peek(self) -> re.Match[str]:
        return self._lexemes[self._next]

    def _take(self) -> re.Match[str]:
        self._next += 1
        return self._lexemes[self._next - 1]


def _listed(option: Json) -> list[str] | None:
    """The values that it allows, as JSON, if it lists them."""
    values = [option["const"]] if "const" in option else option.get("enum")
    return values and [json.dumps(value, ensure_ascii=False) for value in values]


def _may_open_differently(options: list[Json]) -> bool:
    """Whether the values differ in the punctuation that they start with."""
    marks = set[str]()
    for option in options:
        kind, least = option.get("type"), option.get("minimum", option.get("exclusiveMinimum"))
        is_signed = least is None or least < 0
        if listed := _listed(option):
            marks |= {value[0] if value[0] in '"-' else "" for value in listed}
        elif kind is None or (kind in ("integer", "number") and is_signed):
            return True
        else:
            marks.add({"string": '"', "array": "[", "object": "{"}.get(str(kind), ""))
    return len(marks) > 1


def _may_go_on(written: str, options: list[Json]) -> bool:
    """Whether some allowed value is longer, and starts as this one was written."""
    kinds = (None, "string") if written.startswith('"') else (None, "integer", "number")
    for option in options:
        if listed := _listed(option):
            if any(one.startswith(written) and one[len(written) :].strip('"') for one in listed):
                return True
        elif option.get("type") in kinds:
            return True
    return False
