"""`report` and `issues`."""

import sys
from pathlib import Path
from typing import Annotated, get_args

import typer

from eitherway.apps.compose import _issues
from eitherway.apps.compose._cli.options import AsJson, read_json
from eitherway.plugin import say, say_json


def report(
    title: Annotated[str, typer.Argument(help="What is wrong, in a line.")],
    body: Annotated[str, typer.Option(help="A longer description.")] = "",
    kind: Annotated[_issues.Type, typer.Option("--type")] = "bug",
    severity: _issues.Severity = "drift",
    owner: _issues.Owner = "unknown",
    trace: Annotated[Path | None, typer.Option(help="A JSON file to attach.")] = None,
    as_json: AsJson = False,
) -> None:
    """Record an issue."""
    details = {"title": title, "body": body, "type": kind, "severity": severity, "owner": owner}
    record = _issues.report(trace and read_json(trace), reporter="user", **details)
    if as_json:
        say_json(record)
    else:
        say(f"Reported in {record['file']}")


def issues(
    severity: Annotated[_issues.Severity, typer.Option(help="The minimum severity.")] = "nit",
    reporter: _issues.Reporter | None = None,
    as_json: AsJson = False,
) -> None:
    """List the issues, newest first."""
    ranks = get_args(_issues.Severity)
    records, unreadable = _issues.read_all()
    wanted = ranks[ranks.index(severity) :]
    records = [r for r in records if r["severity"] in wanted and reporter in (None, r["reporter"])]
    for file in unreadable:
        print(f"Note: {file.name!r} is not an issue report, and was skipped.", file=sys.stderr)
    if as_json:
        say_json(records)
        return
    for record in records:
        about = ", ".join(record[key] for key in ("severity", "type", "owner"))
        say(f"{record['id']}  {record['title']}", f"    {about}; by {record['reporter']}")
    say(f"The records are in {_issues.folder()}" if records else "No issues.")
