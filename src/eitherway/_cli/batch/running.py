"""Runs a decision over rows, many at once, and yields the results in the rows' order."""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from eitherway._base.loops import loop_for
from eitherway._cli.batch.reading import BadRow, Row
from eitherway._cli.batch.results import Result, result
from eitherway._cli.batch.target import Argument
from eitherway._core import background
from eitherway._core.control import flush

# One slow row holds back the output, but not the work on this many rows after it.
_LOOKAHEAD = 2000


def decide_all(
    decision: Any, arguments: Sequence[Argument], rows: Sequence[Row | BadRow], concurrency: int
) -> Iterator[Result | BadRow]:
    definition = decision._plan.definition

    def decide(row: Row | BadRow) -> Result | BadRow:
        if isinstance(row, BadRow):
            return row
        given, kwargs = definition.parameters.visible((), row.values), dict(row.values)
        args = [kwargs.pop(a.name, a.default) for a in arguments if a.positional_only]
        try:
            outcome = decision(*args, **kwargs)
            if definition.is_async:  # All on one loop, as the app would have them.
                outcome = asyncio.run_coroutine_threadsafe(outcome, loop_for("batch")).result()
        except (Exception, SystemExit) as error:
            return BadRow(row.line, f"The rule raised {type(error).__name__}: {error}")
        return result(row.line, given, outcome)

    pool = ThreadPoolExecutor(concurrency)
    started: deque[Future[Result | BadRow]] = deque()
    try:
        for count, row in enumerate(rows, 1):
            started.append(pool.submit(decide, row))
            if len(started) > _LOOKAHEAD:
                yield started.popleft().result()
            if count % (background.MAX_PENDING // 2) == 0:
                background.finish(float("inf"))  # In shadow mode, rows would outrun the model.
        while started:
            yield started.popleft().result()
        flush()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
