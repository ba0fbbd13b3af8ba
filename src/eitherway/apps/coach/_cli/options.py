"""Options and parsers that the coach's commands share."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated

import typer

from eitherway.plugin import Problem

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
Who = Annotated[str | None, typer.Option("--lifter", help="A name. By default, the first lifter.")]
Intelligence = Annotated[bool, typer.Option(help="Let the model write active weeks' briefs.")]


def parse_date(text: str | None, option: str) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text.strip())
    except ValueError:
        raise Problem(f"{option} {text!r} is not a date. Write it like 2026-01-31.") from None


def parse_pairs(texts: Iterable[str] | None, option: str, example: str) -> dict[str, str]:
    """Parse `name=value` pairs from an option that is repeated or comma-separated."""
    pairs = {}
    for pair in (pair for text in texts or () for pair in text.split(",")):
        name, equals, value = pair.partition("=")
        if not equals:
            raise Problem(f"{option} {pair!r} needs a name and a value, such as {example}.")
        if (name := "_".join(name.lower().replace("-", " ").split())) in pairs:
            raise Problem(f"{option} names {name} twice. Give it once.")
        pairs[name] = value.strip()
    return pairs
