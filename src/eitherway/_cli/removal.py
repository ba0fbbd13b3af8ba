"""`prune` and `forget`."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.wording import counted
from eitherway._cli import store, terminal
from eitherway._cli.terminal import AsJson
from eitherway._store import imports, queries, removal, replies, typos
from eitherway._store.counts import DAY
from eitherway._store.tags import parse

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count the records.")]


def prune(
    days: Annotated[
        float | None,
        typer.Option(min=0, help="Keep this many days.", show_default="EITHERWAY_RETENTION_DAYS"),
    ] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Remove old records now. Processes that write to the log also prune it automatically."""
    days = settings.current().retention_days if days is None else days
    if not days < math.inf:
        raise Problem("Records are set to be kept for ever. Give --days to prune them anyway.")
    cutoff = time.time() - days * DAY
    records = store.read(partial(removal.count_before, cutoff=cutoff), 0)
    if not (dry_run or store.is_new()):
        while store.change(partial(removal.prune_batch, cutoff=cutoff)):
            pass
    if records and not dry_run:
        store.change(replies.clear_memories)
    _report(records, f"older than {days:g} days", dry_run, as_json)


def forget(
    tags: Annotated[
        list[str],
        typer.Option("--tag", metavar="KEY=VALUE", help="Given twice, a record must have both."),
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Succeed even if no record has the tag.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Remove every record and import with a tag, such as one person's: --tag user_id=42."""
    wanted = parse(tags)
    ids = store.read(lambda sql: list(queries.tagged_ids(sql, wanted)), [])
    imported = store.read(lambda sql: list(imports.tagged_ids(sql, wanted)), [])
    if not dry_run:
        remove_all(removal.remove, ids)
        remove_all(imports.remove, imported)
    ids += imported
    # Even with no record: under `redact`, a reply may be in memory alone.
    if not dry_run and store.has_log():
        store.change(replies.clear_memories)
    if not (ids or force):
        unknown = store.no_log()
        if store.has_log():
            unknown = store.read(lambda sql: typos.describe_unknown(sql, None, wanted).message, "")
        if not dry_run:
            raise Problem(f"Nothing was removed. {unknown} To accept that, add --force.")
        terminal.print_error(f"Note: {unknown}")
    _report(len(ids), f"tagged {' and '.join(tags)}", dry_run, as_json)


def remove_all(remove: Callable[..., None], ids: Sequence[str]) -> None:
    for start in range(0, len(ids), removal.BATCH):
        store.change(partial(remove, ids=ids[start : start + removal.BATCH]))
    if ids and isinstance(store.location(), Path):
        _empty_write_ahead_log()


def _empty_write_ahead_log() -> None:
    """Truncate SQLite's write-ahead log, which still holds copies of the removed records."""
    for _ in range(20):
        ((busy, *_),) = store.change(lambda sql: sql.read("PRAGMA wal_checkpoint(TRUNCATE)"))
        if not busy:
            return
    terminal.print_error(
        "Note: another program is reading the store, so copies of these records stay in its -wal "
        "file until every program has closed it."
    )


def _report(records: int, which: str, dry_run: bool, as_json: bool) -> None:
    if as_json:
        terminal.print_json({"records": records, "removed": 0 if dry_run else records})
    else:
        verb = "Would remove" if dry_run else "Removed"
        terminal.say(f"{verb} {counted(records, 'record')} {which}.")
