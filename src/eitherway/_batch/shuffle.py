"""Works through rows in a random order, for a learner, and gives the results in the rows' order.

A file may be sorted by topic, and then its first rows would say nothing of the later ones.
"""

import contextlib
import pickle
import random
import sqlite3
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

from eitherway._core.batch import map_in_order
from eitherway._core.control import flush

T = TypeVar("T")
R = TypeVar("R")

_MIN_STINT, _MAX_STINT, _GROWTH = 50, 2000, 0.05


def learn_as_it_goes(work: Callable[[T], R], rows: Iterable[T], concurrency: int) -> Generator[R]:
    """Pause now and then for a fit that is due. If interrupted, still give what is done."""
    # With no name, SQLite makes a private file that is deleted at once. So memory stays bounded.
    with contextlib.closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (place INTEGER PRIMARY KEY, turn REAL, row BLOB)")
        spool.execute("CREATE TABLE results (place INTEGER PRIMARY KEY, result BLOB)")
        turn = random.Random(0).random
        spooled = ((turn(), pickle.dumps(row)) for row in rows)
        spool.executemany("INSERT INTO rows (turn, row) VALUES (?, ?)", spooled)

        def work_on(stored: Any) -> tuple[int, bytes]:
            return stored[0], pickle.dumps(work(pickle.loads(stored[1])))

        waiting, done = spool.execute("SELECT place, row FROM rows ORDER BY turn"), 0
        least, interrupt = max(_MIN_STINT, 2 * concurrency), None
        try:
            while stint := waiting.fetchmany(max(least, min(_MAX_STINT, int(_GROWTH * done)))):
                if done:
                    flush()
                with contextlib.closing(map_in_order(work_on, stint, concurrency)) as results:
                    spool.executemany("INSERT INTO results VALUES (?, ?)", results)
                done += len(stint)
        except KeyboardInterrupt as error:
            interrupt = error
        for (result,) in spool.execute("SELECT result FROM results ORDER BY place"):
            yield pickle.loads(result)
        if interrupt:
            raise interrupt
