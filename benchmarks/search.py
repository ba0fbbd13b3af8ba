"""The search box at a million records on each database, through the console."""

import os
import random
import string
import time
from functools import partial
from urllib.parse import urlencode

from benchmarks.scale import DAYS, RECORDS, console, fetch, made_up, on_both_databases, timed
from eitherway._base.settings import Location
from eitherway._store.appending import Batch, append
from eitherway._store.db.connection import with_store
from eitherway._store.db.sql import Sql
from eitherway._store.record import COLUMNS, to_row

ORIGINALS = 10_000
WORDS_A_MESSAGE = 12
COMMON = ["card", "my", "the", "not", "payment", "why", "account", "transfer"]
# All but the first match few records or none, and so must look through them all.
SEARCHES = {
    "A common word": "card",
    "A word that no call has": "chargeback",
    "Five words": "why was my payment declined",
    "A tag's value": "31337",
    "A tag": "user_id=31337",
    "A word in Cyrillic": "возврат",
}


def fill(sql: Sql) -> str:
    """Write some records, and copy them under later ids. Return one of the ids."""
    chance, start = random.Random(1), time.time() - DAYS * 86400
    rare = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(5000)]
    words = COMMON * 500 + rare
    records = [
        made_up(start + n, chance)
        | {"input": {"text": " ".join(chance.choices(words, k=WORDS_A_MESSAGE))}}
        for n in range(ORIGINALS)
    ]
    append(sql, Batch("benchmark", 0, [*map(to_row, records)], 0))
    for copy in range(1, RECORDS // ORIGINALS):
        sql.run(
            f"INSERT INTO eitherway_records ({', '.join(COLUMNS)}) "
            f"SELECT 'f{copy:02x}' || substr(id, 4), {', '.join(COLUMNS[1:])} "
            "FROM eitherway_records WHERE id <= ? ORDER BY id",
            records[-1]["id"],
        )
    if sql.driver.dialect != "sqlite":
        sql.run("VACUUM ANALYZE eitherway_records")  # As autovacuum would have.
    return records[0]["id"]


def measure(name: str, store: Location, url: str) -> None:
    print(name)
    os.environ["EITHERWAY_STORE"] = url
    searches = {"An id": with_store(store, fill), **SEARCHES}
    with console() as base:
        for title, typed in searches.items():
            timed(title, partial(fetch, f"{base}/calls?{urlencode({'search': typed})}"))


def main() -> None:
    on_both_databases(measure)


if __name__ == "__main__":
    main()
