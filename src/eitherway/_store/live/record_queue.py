"""The records that wait in memory for the store, bounded in number and in bytes."""

from collections import deque
from collections.abc import Iterator

from eitherway._base.jsonable import size_of
from eitherway._base.threads import new_lock
from eitherway._store.record import Record

MAX_RECORDS = 250_000
MAX_BYTES = 256 * 2**20

# Smaller records are bounded by their number alone, so that a few huge ones cannot crowd them out.
_SMALL_BYTES = 1024


class RecordQueue:
    """Any thread may add, and one takes."""

    def __init__(self) -> None:
        self._records: deque[Record | tuple[Record, int]] = deque()
        """Only a large record is paired with its size: each pair is work for the GC."""
        self.large_bytes = self.taken = 0
        self._lock = new_lock()

    def __len__(self) -> int:
        return len(self._records)

    @property
    def added(self) -> int:
        with self._lock:
            return self.taken + len(self._records)

    def add(self, record: Record) -> bool:
        """Returns False if there is no room."""
        if len(self._records) >= MAX_RECORDS:
            return False
        size = size_of((record["input"], record["rule_value"], record["tags"]))
        if "model_part" in record:
            replies = record.get("replies", ())
            size += size_of(record["model_part"]) + sum(len(reply.text) for reply in replies)
        if size <= _SMALL_BYTES:
            self._records.append(record)
            return True
        with self._lock:
            if self.large_bytes + size > MAX_BYTES:
                return False
            self.large_bytes += size
        self._records.append((record, size))
        return True

    def take(self, max_records: int, max_bytes: int) -> Iterator[Record]:
        for _ in range(min(max_records, len(self._records))):
            with self._lock:
                entry = self._records.popleft()
                record, size = entry if isinstance(entry, tuple) else (entry, _SMALL_BYTES)
                self.taken += 1
                if size > _SMALL_BYTES:
                    self.large_bytes -= size
            yield record
            if (max_bytes := max_bytes - size) <= 0:
                return
