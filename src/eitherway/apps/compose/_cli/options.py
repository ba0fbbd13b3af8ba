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

_MAX_BYTES = 10 * 2**20


def read_json(file: Path) -> Any:
    if file.stat().st_size > _MAX_BYTES:
        raise Problem(f"{file} is over the limit of {_MAX_BYTES >> 20} MB.")
    try:
        return json.loads(file.read_bytes())
    except UnicodeError:
        raise Problem(f"{file} is not UTF-8, as JSON must be. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Problem(f"{file} is not JSON: {error}.") from None
