"""`log` and `export`."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import FAULTS, REASONS, suggest
from eitherway._base.wording import counted, duration
from eitherway._cli import store, terminal
from eitherway._cli.options import ByReason, BySource, Name, Since, moment
from eitherway._cli.terminal import AsJson, brief
from eitherway._reports.cost import with_costs
from eitherway._reports.summary import summarise
from eitherway._store.prices import Price, read_prices
from eitherway._store.queries import Selection, read_records
from eitherway._store.tags import as_typed


def log(
    decision: Name = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**6, help="How many.")] = 20,
    source: BySource = None,
    reason: ByReason = None,
    since: Since = None,
    search: Annotated[
        str, typer.Option(help="Only calls with these words, this id or this tag's value.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show the latest records, newest first."""
    with _open_records(decision, source, reason, since, search, newest=limit) as found:
        records = list(found)
    if as_json:
        return terminal.print_json(records)
    if search and not records:
        return terminal.say("No call has that id, or all those words in its arguments and tags.")
    if not records:
        return terminal.say(store.no_records())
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
        for line in filter(None, (record["input"], _other_answer(record), _failure(record))):
            console.print(f"  {brief(line)}", no_wrap=True, overflow="ellipsis")
        console.print(Text(f"  {_id_and_tags(record)}", "dim"), no_wrap=True, overflow="ellipsis")
    return None


def _id_and_tags(record: dict[str, Any]) -> str:
    """The id is what `eitherway label` takes."""
    tags = record["tags"].items() if isinstance(record["tags"], dict) else ()
    return brief(" ".join([record["id"], *(f"{key}={as_typed(value)}" for key, value in tags)]))


def _other_answer(record: dict[str, Any]) -> str | None:
    if not record["divergence"] or record["divergence"]["agrees"]:
        return None
    who, key = ("rule", "rule_value") if record["source"] == "llm" else ("model", "llm_value")
    return f"The {who} differed: {brief(record[key])}"


def _failure(record: dict[str, Any]) -> str | None:
    result, detail = record["llm_result"], record["detail"]
    if result in FAULTS and result != record["reason"]:
        check = "shadow call" if record["mode"] == "shadow" else "audit"
        return f"The {check} failed as {result}. {detail or ''}"
    return detail and str(detail)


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
        _open_records(decision, source, reason, since) as records,
        open(output, "w", encoding="ascii", opener=owner_only)
        if output
        else nullcontext(sys.stdout) as file,
    ):
        for record in records:
            file.write(json.dumps(record) + "\n")
            count += 1
    if output and as_json:
        terminal.print_json({"records": count, "output": str(output)})
    elif output:
        terminal.say(f"Wrote {counted(count, 'record')} to {output}.")


@contextmanager
def _open_records(
    decision: str | None,
    source: str | None,
    reason: str | None,
    since: str | None,
    search: str = "",
    newest: int | None = None,
) -> Iterator[Iterable[dict[str, Any]]]:
    if reason and reason not in REASONS:
        # The log may hold reasons from a newer release.
        logged = (r for summary in store.read(summarise, []) for r in summary.reasons)
        if reason not in (known := dict.fromkeys([*REASONS, "cancelled", *logged])):
            raise Problem(f"{reason!r} is not a reason. {suggest(reason, known)}")
    start = moment(since) if since else None
    store.check_name(decision)
    prices: dict[str, Price] = store.read(read_prices, {})
    selection = Selection(
        decision=decision, source=source, reason=reason, since=start, search=search
    )
    with closing(read_records(store.location(), selection, newest=newest)) as records:
        yield (with_costs(record, prices) for record in records)
