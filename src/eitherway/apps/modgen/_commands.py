"""`eitherway modgen`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from eitherway import plugin
from eitherway.apps.modgen import _api
from eitherway.apps.modgen._analyze.schema import place
from eitherway.apps.modgen._resolving import Mode
from eitherway.plugin import say, say_json

_TOKEN = "EITHERWAY_MODULE_TOKEN"

commands = typer.Typer(no_args_is_help=True, help="From a database schema to a working module.")

Source = Annotated[
    str,
    typer.Argument(
        help="A SQL dump, a folder of migrations, DBML, a YAML spec or a database's URL."
    ),
]
ModeOption = Annotated[Mode, typer.Option(help="both is visual and code. Only auto chooses.")]
Describe = Annotated[str, typer.Option(help="What the module must do.")]
Encoding = Annotated[str | None, typer.Option(help="The file's, such as cp1251.")]
Dialect = Annotated[
    str | None, typer.Option(help="postgres, mysql, sqlite or sqlserver. By default, detected.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]

_MAX_LISTED = 20
_NOT_ENTITIES = ("join", "partition", "bookkeeping")


@commands.command()
def resolve(
    source: Source,
    mode: ModeOption = "auto",
    describe: Describe = "",
    encoding: Encoding = None,
    dialect: Dialect = None,
    as_json: AsJson = False,
) -> None:
    """Analyse a data model, and say which form its module takes."""
    found = _api.resolve(source, mode=mode, describe=describe, encoding=encoding, dialect=dialect)
    (say_json if as_json else _describe)(found)


@commands.command()
def build(
    source: Source,
    folder: Annotated[Path, typer.Option("-o", "--output", help="Where to write it.")],
    mode: ModeOption = "auto",
    describe: Describe = "",
    force: Annotated[bool, typer.Option("--force", help="Even if the folder has files.")] = False,
    encoding: Encoding = None,
    dialect: Dialect = None,
    as_json: AsJson = False,
) -> None:
    """Write the module."""
    built = _api.build(
        source,
        folder,
        mode=mode,
        describe=describe,
        force=force,
        encoding=encoding,
        dialect=dialect,
    )
    if as_json:
        say_json(built)
        return
    _describe(built)
    then = {
        "platform_elements": f"Run it: eitherway modgen serve {folder}",
        "visual": "See its screens/.",
    }
    say("", f"Wrote {folder}. {then.get(built['mode'], 'Its README.md says how to run it.')}")


@commands.command()
def serve(
    folder: Annotated[Path, typer.Argument(help="Holds a module.json.")],
    database: Annotated[str | None, typer.Option(help="A URL. By default module.db there.")] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8350,
    token: Annotated[str | None, typer.Option(envvar=_TOKEN, help="Needed to sign in.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow no change.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a module's screens."""
    from eitherway.apps.modgen._serve.app import create_app

    plugin.serve(
        lambda: create_app(folder, database, read_only=read_only),
        "The module",
        host=host,
        port=port,
        token=token,
        token_variable=_TOKEN,
        as_json=as_json,
    )


def _describe(found: dict[str, Any]) -> None:
    roles = Counter(found["roles"].values())
    others = ", ".join(f"{role}: {roles[role]}" for role in _NOT_ENTITIES if roles[role])
    say(f"{found['mode']}: {found['why']}", "")
    counts = f"Read as {found['dialect']}. Tables: {found['tables']}. Entities: {found['entities']}"
    say(f"{counts} ({others})." if others else f"{counts}.")

    def where(one: dict[str, Any]) -> str:
        return f"{place(one['file'], one['line'])}: " if one["line"] else ""

    for title, lines in {
        "Relations guessed by name": [
            f"{one['table']}.{one['columns'][0]} to {one['target']}"
            for one in found["relations"]
            if one["by_name"]
        ],
        "Complex features": [
            f"{where(f)}{f['kind']} {f['name']}" for f in found["complex_features"]
        ],
        "Could not be read": [
            f"{where(u)}{u['statement']} ({u['why']})" for u in found["unreadable"]
        ],
        "Notes": found["notes"],
    }.items():
        if lines:
            say(f"{title}:", *(f"  {line}" for line in lines[:_MAX_LISTED]))
        if len(lines) > _MAX_LISTED:
            say(f"  and {len(lines) - _MAX_LISTED:,} more, which --json lists")
