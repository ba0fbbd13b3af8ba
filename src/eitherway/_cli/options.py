"""Options that several commands share."""

import contextlib
import re
import time
from datetime import datetime
from typing import Annotated

import typer

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Mode, Source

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
Encoding = Annotated[str | None, typer.Option(help="The file's, such as cp1251.")]
OtherMode = Annotated[Mode | None, typer.Option(help="In place of the decision's mode.")]
OtherModel = Annotated[
    str | None,
    typer.Option(help="provider:name, or several with commas, in place of the decision's."),
]
Deadline = Annotated[float | None, typer.Option(help="Seconds allowed for each row.")]
Concurrency = Annotated[
    int | None,
    typer.Option(min=1, max=512, help="Rows at once.", show_default="16; 1 for local: models"),
]
MaxWait = Annotated[
    float | None,
    typer.Option(
        min=0,
        help="Seconds to wait for a model that answers no row.",
        show_default="30 for an outage, 90 for a rate limit",
    ),
]
FailUnder = Annotated[
    str | None,
    typer.Option(metavar="SHARE", help="Exit with 1 if fewer give the best known answer."),
]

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
