"""What the commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway.plugin import Problem

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
Intent = Annotated[str, typer.Argument(help='What the UI is for, such as "a sign-in page".')]
Engine = Annotated[
    str | None, typer.Option(help="zettel (the default), chunk-zettel or free-form.")
]

_MOST_BYTES = 10 * 2**20


def read_json(file: Path) -> Any:
    if file.stat().st_size > _MOST_BYTES:
        raise Problem(f"{file} is over the limit of {_MOST_BYTES >> 20} MB.")
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Problem(f"{file} is not JSON: {error}.") from None
