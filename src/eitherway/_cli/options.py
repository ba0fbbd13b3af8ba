"""Options that several commands share."""

import contextlib
import re
import time
from datetime import datetime
from typing import Annotated

import typer

from eitherway._base.labels import Source
from eitherway._base.problem import Problem

Name = Annotated[str | None, typer.Argument(help="Only this decision.", show_default=False)]
Target = Annotated[str, typer.Argument(metavar="FILE.py:NAME", help="The decision.")]
OneName = Annotated[str, typer.Argument(help="The decision's name in the log.")]
MaxDisagreement = Annotated[
    str,
    typer.Option(
        metavar="SHARE", help="Of skipped calls, how many may differ from the model: 0.05 or 5%."
    ),
]
BySource = Annotated[Source | None, typer.Option(help="Only this source.")]
ByReason = Annotated[str | None, typer.Option(help="Only this reason, such as timeout.")]
Since = Annotated[str | None, typer.Option(help="An age (30m, 12h, 7d) or an ISO date.")]

_MIN_SHARE = 1e-9
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def moment(text: str) -> float:
    """Parse an age or an ISO date into a Unix time."""
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Problem(
            f"--since {text!r} is not an age or a date. Write it like 12h, 7d or 2026-01-31."
        ) from None


def share(option: str, text: str, *, ends: bool = False) -> float:
    """Parse a share such as 0.05 or 5%. Exactly 0 and 1 are allowed only with `ends`."""
    with contextlib.suppress(ValueError):
        number = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
        if 0 <= number <= 1 if ends else _MIN_SHARE <= number < 1:
            return number
    raise Problem(f"{option} {text!r} is not a share between 0 and 1. Write it like 0.05 or 5%.")
