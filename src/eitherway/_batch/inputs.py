"""Reads a file's rows as the arguments and tags of a decision's calls."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from eitherway._base.jsonable import snapshot
from eitherway._base.problem import Problem
from eitherway._base.wording import Warn, counted
from eitherway._batch.cells import Binder, binder
from eitherway._batch.reading import Column, Row, Rows, open_rows
from eitherway._core.decision import BaseDecision, arguments_of, definition_of
from eitherway._core.define.arguments import Arguments


@dataclass
class Inputs:
    file: Path
    rows: Rows
    arguments: Arguments
    bind: Binder
    keep: Sequence[str]
    tag_columns: Sequence[str]
    total: int = 0
    has_tags: bool = False

    def values(self, row: Row) -> dict[str, Any]:
        """Return the row's arguments, without the columns that are only kept or tagged."""
        return {a.name: row.values[a.name] for a in self.arguments.named if a.name in row.values}

    def tags(self, row: Row) -> dict[str, Any]:
        """Return the row's own tags, and a tag for each tag column whose cell is not blank."""
        tags = {}
        for name in self.tag_columns:
            cell = row.values.get(name)
            cell = cell.strip() if isinstance(cell, str) else cell
            # pandas writes a blank as NaN, and the ids beside it as 42.0, which must match 42.
            if isinstance(cell, str) and re.fullmatch(r"[1-9][0-9]{0,14}\.0", cell):
                cell = float(cell)
            if cell not in (None, "") and not (isinstance(cell, float) and math.isnan(cell)):
                tags[name] = snapshot(cell)
        return tags | row.tags


@contextlib.contextmanager
def open_inputs(
    file: Path,
    decision: BaseDecision[..., Any],
    warn: Warn,
    *,
    keep: Sequence[str] = (),
    tag_columns: Sequence[str] = (),
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
) -> Iterator[Inputs]:
    """Open a file that has a column for each argument. `keep` names other columns to read."""
    arguments = arguments_of(decision)
    columns = [Column(a.name, a.required, is_argument=True) for a in arguments.named]
    columns += [
        Column(name, is_argument=any(a.name == name for a in arguments.named))
        for name in dict.fromkeys([*keep, *tag_columns])
    ]
    with open_rows(file, columns, encoding, warn, definition_of(decision).name) as rows:
        bind = binder(rows, arguments, decimal, date_format)
        inputs = Inputs(file, rows, arguments, bind, keep, tag_columns)
        _survey(inputs, warn)
        yield inputs


def _survey(inputs: Inputs, warn: Warn) -> None:
    """Read the whole file once, so that a bad byte or a wrong name stops a run before it pays."""
    unseen, untagged = {*inputs.keep, *inputs.tag_columns}, Counter[str]()
    for row in inputs.rows:
        inputs.total += 1
        if isinstance(row, Row):
            unseen -= row.values.keys()
            inputs.has_tags |= bool(tags := inputs.tags(row))
            untagged.update(name for name in inputs.tag_columns if name not in tags)
    if inputs.total and unseen:
        option = "--keep" if min(unseen) in inputs.keep else "--tag"
        raise Problem(f"No row of {inputs.file} has {min(unseen)}, which {option} names.")
    for name, count in untagged.items():
        rows_have = f"{counted(count, 'row')} {'has' if count == 1 else 'have'}"
        warn(f"Note: {rows_have} no {name}, so a pause or `forget` by that tag misses them.")
