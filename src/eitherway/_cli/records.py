"""`log`, `stats` and `export`."""

import dataclasses
import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.text import Text

from eitherway._base.labels import FAULTS, REASONS, Source, suggest
from eitherway._cli import store, terminal
from eitherway._cli.terminal import AsJson, Problem, brief, counted, duration

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from eitherway._store.queries import Selection, Summary

Name = Annotated[str | None, typer.Argument(help="Only this decision.", show_default=False)]
BySource = Annotated[Source | None, typer.Option(help="Only this source.")]
ByReason = Annotated[str | None, typer.Option(help="Only this reason, such as timeout.")]
Since = Annotated[str | None, typer.Option(help="An age (30m, 12h, 7d) or an ISO date.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def log(
    decision: Name = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="How many.")] = 20,
    source: BySource = None,
    reason: ByReason = None,
    since: Since = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest records, newest first."""
    with _reading(_selection(decision, source, reason, since), newest=limit) as found:
        records = list(found)
    if as_json:
        return terminal.print_json(records)
    if not records:
        return _say_empty()
    # Not a table, which would leave no room for the input in 80 columns.
    console = terminal.console()
    for record in records:
        when = datetime.fromisoformat(record["created_at"]).astimezone()
        colour = "yellow" if record["reason"] in FAULTS else "green"
        head = Text.assemble(
            (f"{when:%m-%d %H:%M:%S}  ", "dim"),
            f"{brief(record['decision'])}  ",
            (f"{record['source']}, {record['reason']}", colour),
            f"  {duration(record['elapsed'])}  ",
            (brief(record["value"]), "bold"),
        )
        console.print(head, no_wrap=True, overflow="ellipsis")
        for line in filter(None, (record["input"], record["detail"])):
            console.print(f"  {brief(line)}", no_wrap=True, overflow="ellipsis")
    return None


def stats(decision: Name = None, since: Since = None, as_json: AsJson = False) -> None:
    """Show who answered and why, with agreement, tokens and time."""
    from eitherway._store import queries

    selection = _selection(decision, None, None, since)
    summaries, dropped = [], 0
    if not store.is_new():
        with _checked_connection(selection) as connection:
            summaries = queries.summarise(connection, selection)
            dropped = queries.dropped_records(connection)
    if as_json:
        decisions = [dataclasses.asdict(summary) for summary in summaries]
        return terminal.print_json({"decisions": decisions, "dropped_records": dropped})
    for summary in summaries:
        _show_summary(summary)
    if dropped:
        terminal.say(f"Records dropped while the store could not take them: {dropped:,}.")
    return None if summaries else _say_empty()


def export(
    decision: Name = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file, not to stdout.")
    ] = None,
    source: BySource = None,
    reason: ByReason = None,
    since: Since = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="With --output, print the count as JSON.")
    ] = False,
) -> None:
    """Write the records as JSON Lines, oldest first."""
    if output and output.resolve() == Path(store.location()).resolve():
        raise Problem(f"{output} is the store itself. Choose another file for --output.")
    count = 0
    with (
        _reading(_selection(decision, source, reason, since)) as records,
        output.open("w", encoding="ascii") if output else nullcontext(sys.stdout) as file,
    ):
        for record in records:
            file.write(json.dumps(record) + "\n")
            count += 1
    if output and as_json:
        terminal.print_json({"records": count, "output": str(output)})
    elif output:
        terminal.say(f"Wrote {counted(count, 'record')} to {output}.")


@contextmanager
def _reading(selection: "Selection", newest: int | None = None) -> Iterator[Iterable[Any]]:
    from eitherway._store.queries import read_records

    if store.is_new():
        yield ()
    else:
        with _checked_connection(selection) as connection:
            yield read_records(connection, selection, newest=newest)


@contextmanager
def _checked_connection(selection: "Selection") -> Iterator["Connection"]:
    from eitherway._store.queries import decision_names

    with store.connected() as connection:
        name = selection.decision
        if name and (names := decision_names(connection)) and name not in names:
            raise Problem(f"The log has no decision named {name!r}. {suggest(name, names)}")
        yield connection


def _selection(
    decision: str | None, source: str | None, reason: str | None, since: str | None
) -> "Selection":
    from eitherway._store.queries import Selection

    if reason and reason not in REASONS:
        raise Problem(f"{reason!r} is not a reason. {suggest(reason, REASONS)}")
    return Selection(decision, source, reason, _moment(since) if since else None)


def _moment(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Problem(
            f"--since {text!r} is not an age or a date. Write it like 12h, 7d or 2026-01-31."
        ) from None


def _show_summary(summary: "Summary") -> None:
    title = f"{summary.decision}: {counted(summary.calls, 'call')}"
    terminal.console().print(terminal.who_answered(title, summary.answers))
    lines = {
        "Time": f"{duration(summary.median_seconds)} median, "
        f"{duration(summary.p95_seconds)} at the 95th percentile",
        "Model": f"{counted(summary.model_calls, 'request')}, {summary.input_tokens:,} tokens in, "
        f"{summary.output_tokens:,} out",
        "Agreement": "nothing compared yet",
    }
    if unknown := summary.calls_with_unknown_tokens:
        lines["Model"] += f"; tokens unknown for {unknown:,} of the calls"
    if summary.compared:
        share = summary.agreed / summary.compared
        lines["Agreement"] = f"{share:.1%} of the {summary.compared:,} compared"
    for name, line in lines.items():
        terminal.console().print(f" {name:<11}{line}")
    print()


def _say_empty() -> None:
    terminal.say(
        f"No records in {store.location()} to show. Call a decision, try `eitherway run`, or set "
        "EITHERWAY_HOME to your app's data folder."
    )
