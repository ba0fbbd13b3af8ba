"""Runs a decision over rows, many at once, and yields the results in the rows' order."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

from eitherway._cli.batch.reading import BadRow, Row
from eitherway._cli.batch.results import Result, result
from eitherway._cli.batch.target import Argument
from eitherway._core import background, runtime
from eitherway._core.control import flush


def decide_all(
    decision: Any, arguments: Sequence[Argument], rows: Sequence[Row | BadRow], concurrency: int
) -> Iterator[Result | BadRow]:
    definition = decision._planner.definition

    def decide(row: Row | BadRow) -> Result | BadRow:
        if isinstance(row, BadRow):
            return row
        given, kwargs = definition.parameters.visible((), row.values), dict(row.values)
        args = [kwargs.pop(a.name, a.default) for a in arguments if a.positional_only]
        try:
            outcome = decision(*args, **kwargs)
            if definition.is_async:  # All on one loop, as the app would have them.
                outcome = asyncio.run_coroutine_threadsafe(
                    outcome, runtime.active.loops.get("batch")
                ).result()
        except (Exception, SystemExit) as error:
            return BadRow(row.line, f"The rule raised {type(error).__name__}: {error}")
        return result(row.line, given, outcome)

    # Unlike an executor's, this pool's threads do not hold up exit after Ctrl-C.
    with ThreadPool(concurrency) as pool:
        # Taken a part at a time, or in shadow mode the rows would outrun the model.
        for start in range(0, len(rows), background.MAX_PENDING):
            yield from pool.imap(decide, rows[start : start + background.MAX_PENDING])
            runtime.active.background.wait(math.inf)
    flush()
