"""Reads and writes Parquet, a batch of rows at a time."""

import contextlib
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from eitherway._base.extras import missing
from eitherway._base.jsonable import sanitize, snapshot
from eitherway._base.private import owner_only
from eitherway._base.problem import Problem
from eitherway._base.wording import as_text

SUFFIX = ".parquet"

_BATCH_ROWS, _GROUP_BYTES = 1024, 32 * 2**20
# By the Python types that a column holds. Any other column becomes text, with JSON where needed.
_ARROW_TYPES: dict[frozenset[type], str] = {
    frozenset({bool}): "bool",
    frozenset({int}): "int64",
    frozenset({float}): "float64",
    frozenset({int, float}): "float64",
}


def is_parquet(file: Path) -> bool:
    if file.suffix.lower() == SUFFIX or not file.is_file():  # A pipe must not be read here.
        return file.suffix.lower() == SUFFIX
    with file.open("rb") as data:
        return data.read(5) == b"PAR1\x15"


def require() -> None:
    if fix := missing("parquet", "Parquet"):
        raise Problem(fix)


def schema_of(file: Path) -> Any:
    with _opened(file) as opened:
        return opened.schema_arrow


def rows_of(file: Path, columns: Iterable[str]) -> Iterator[dict[str, Any]]:
    with _opened(file) as opened:
        for batch in opened.iter_batches(_BATCH_ROWS, columns=list(dict.fromkeys(columns))):
            yield from batch.to_pylist()


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[Any]:
    require()
    import pyarrow.parquet

    if file.is_dir():
        raise Problem(f"{file} is a folder. Give one of its files at a time.")
    with file.open("rb") as data:
        try:
            yield pyarrow.parquet.ParquetFile(data, buffer_size=2**20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise Problem(f"{file} cannot be read as Parquet: {error} Export it again.") from None


@contextlib.contextmanager
def writing(
    file: Path, columns: Sequence[str], types: Mapping[str, Any], alike: Iterable[str]
) -> Iterator[Callable[[Sequence[Any]], None]]:
    """Yield a function that takes a row. The file is written at the end, even after an error.

    Args:
        types: The Arrow types that are known. The other columns get theirs from their values.
        alike: Columns that get one type, even if some are empty.
    """
    shared: set[type] = set()
    seen = defaultdict(set, dict.fromkeys(alike, shared))

    def add(row: Sequence[Any]) -> None:
        row = [v if name in types else snapshot(v) for name, v in zip(columns, row, strict=True)]
        for name, value in zip(columns, row, strict=True):
            if value is not None:
                is_too_large = type(value) is int and abs(value) >= 2**63
                seen[name].add(str if is_too_large else type(value))
        pickle.dump(row, spool)

    def spooled() -> Iterator[list[Any]]:
        spool.seek(0)
        with contextlib.suppress(EOFError, pickle.UnpicklingError):  # Ctrl-C may cut the last off.
            while True:
                yield pickle.load(spool)

    # A column's type is known only after its last value, so the rows wait in a temporary file.
    with TemporaryFile() as spool, open(file, "wb", opener=owner_only) as target:
        try:
            yield add
        finally:
            inferred = {name: _ARROW_TYPES.get(frozenset(seen[name]), "string") for name in columns}
            _write(target, inferred | dict(types), spooled())


def _write(target: Any, types: Mapping[str, Any], rows: Iterator[list[Any]]) -> None:
    import pyarrow.parquet

    def array(values: Iterable[Any], kind: Any) -> Any:
        if kind == "string":
            values = (value if value is None else sanitize(as_text(value)) for value in values)
        elif kind == "float64":
            values = (float(value) if isinstance(value, int | float) else None for value in values)
        return pyarrow.array(list(values), kind)

    schema, group, size = pyarrow.schema(types.items()), [], 0
    with pyarrow.parquet.ParquetWriter(target, schema) as writer:
        while batch := list(islice(rows, _BATCH_ROWS)):
            arrays = map(array, zip(*batch, strict=True), types.values())
            group.append(pyarrow.record_batch(list(arrays), schema=schema))
            if (size := size + group[-1].nbytes) >= _GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))
