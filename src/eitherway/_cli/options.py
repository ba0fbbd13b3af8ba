"""Options that several commands share."""

import re
import time
from datetime import datetime
from typing import Annotated

import typer

from eitherway._base.labels import Source
from eitherway._base.problem import Problem

Name = Annotated[str | None, typer.Argument(help="Only this decision.", show_default=False)]
BySource = Annotated[Source | None, typer.Option(help="Only this source.")]
ByReason = Annotated[str | None, typer.Option(help="Only this reason, such as timeout.")]
Since = Annotated[str | None, typer.Option(help="An age (30m, 12h, 7d) or an ISO date.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def moment(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Problem(
            f"--since {text!r} is not an age or a date. Write it like 12h, 7d or 2026-01-31."
        ) from None
