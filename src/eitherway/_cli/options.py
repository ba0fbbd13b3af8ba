"""Options that several commands share."""

import contextlib
import re
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

import typer

from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Mode, Source
from eitherway._learning.fields import Field, Limits, limits_of

_FILE_PANEL = "How the file is written"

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
Encoding = Annotated[
    str | None, typer.Option(help="The file's, such as cp1251.", rich_help_panel=_FILE_PANEL)
]
DecimalMark = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if in doubt.", rich_help_panel=_FILE_PANEL),
]
DateFormat = Annotated[
    str | None, typer.Option(help="Such as %d/%m/%Y, if in doubt.", rich_help_panel=_FILE_PANEL)
]
TagColumns = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Tag each row with this column. Repeatable."),
]
AnswerColumn = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The model's answers.", show_default="a chat's reply"),
]
LabelColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The right answers, where they are known.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Only the rows with this value. Repeatable."),
]
MaxMissed = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[ANSWER=]SHARE",
        help="The share of each answer, or of one, that may be missed. Repeatable.",
        show_default="as for learn=",
    ),
]
EncoderName = Annotated[
    str,
    typer.Option(
        envvar="EITHERWAY_ENCODER",
        help="A Hugging Face id or a folder, with ONNX weights; or none.",
    ),
]
Host = Annotated[str, typer.Option(help="Needs a token unless loopback.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")]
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


def limits(max_disagreement: float, max_missed: Sequence[str], fields: Sequence[Field]) -> Limits:
    pairs = (one.rpartition("=") for one in max_missed)
    named = {answer: share("--max-missed", text, ends=True) for answer, _, text in pairs}
    if 0 in named.values():
        raise Problem("--max-missed must be above 0, since no evidence could show that none are.")
    for_all = named.pop("", None)
    try:
        return limits_of(max_disagreement, named, fields)._replace(max_missed=for_all)
    except ValueError as error:
        raise Problem(str(error).replace("max_missed", "--max-missed")) from None


def conditions(where: Sequence[str] | None) -> dict[str, str]:
    pairs = [one.partition("=") for one in where or ()]
    if not all(column and equals for column, equals, _ in pairs):
        raise Problem("Write --where as COLUMN=VALUE, such as --where name=classify.")
    return {column: value for column, _, value in pairs}
