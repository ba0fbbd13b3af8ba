"""Reads the labelled requests, which are model-written and model-labelled.

A file has one request on each line, with `\\n` for a line break inside it:

    a [S contact form] for my bakery with a big [P photo], [P size] ([V S], [V L]) and [A Send]

- S, the subject: what names the screen as a whole, and what it is of.
- P, a part: a field, column, fact, picture or section, with any control's name that follows it.
- A, an action: a button or a link.
- V, a value: an option, the name of a tab or a step, or a given text or datum.

Mark whatever its writer would miss, however common the word. Leave greetings, background, reasons,
audience, style, position, behaviour, counts, protocol and what is ruled out unmarked.
"""

import re
from pathlib import Path
from typing import NamedTuple

MARKS = "SPAV"
MARKED = re.compile(rf"\[([{MARKS}]) ([^][]+)]")

_FOLDER = Path(__file__).parent


class Span(NamedTuple):
    start: int
    end: int
    mark: str


def training_lines() -> list[str]:
    return [line for path in sorted(_FOLDER.glob("requests/*.txt")) for line in _lines(path)]


def held_out_lines() -> list[str]:
    return _lines(_FOLDER / "held-out.txt")


def unmarked(line: str) -> tuple[str, list[Span]]:
    """The request as it was typed, and where its marks were."""
    text, *rest = MARKED.split(line.replace("\\n", "\n"))
    spans = []
    for mark, phrase, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spans.append(Span(len(text), len(text) + len(phrase), mark))
        text += phrase + after
    return text, spans


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()
