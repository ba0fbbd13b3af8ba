"""Tells what kind of source it is given, and reads it."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, TextIO, cast

from eitherway.apps.modgen._analyze.ddl import read_statements
from eitherway.apps.modgen._analyze.live import live_statements, sqlite_statements
from eitherway.apps.modgen._analyze.roles import assign_roles
from eitherway.apps.modgen._analyze.schema import Dialect, Schema
from eitherway.apps.modgen._analyze.spec import MAX_SPEC_CHARS, read_spec
from eitherway.apps.modgen._analyze.statements import Statement, dialect_of, statements
from eitherway.plugin import Problem, open_text

_SAMPLE = 2**18
_SPEC = re.compile(r'^(?:\{\s*)?"?entities"?\s*:', re.MULTILINE)
_SQLITE_FILE = b"SQLite format 3\0"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def analyze(source: str, encoding: str | None = None) -> Schema:
    """Read the schema in a file, or in the database at a URL."""
    if re.match(r"[\w+]+://", source):
        return _from_catalog(*live_statements(source))
    file = Path(source)
    if not file.is_file():
        raise Problem(
            f"There is no file {source[:200]!r}. Give a dump, a spec or a database's URL."
        )
    with file.open("rb") as opened:
        if opened.read(len(_SQLITE_FILE)) == _SQLITE_FILE:
            return _from_catalog(file.stem, "sqlite", sqlite_statements(file))
        opened.seek(0)
        return analyze_stream(file.name, opened, encoding)


def analyze_stream(
    file_name: str,
    data: IO[bytes],
    encoding: str | None,
    warn: Callable[[str], object] | None = None,
) -> Schema:
    """Read the schema in a dump, which may be gzipped, or in a spec."""
    try:
        is_gzipped = data.read(2) == b"\x1f\x8b"
        data.seek(0)
        data = cast(IO[bytes], gzip.GzipFile(fileobj=data)) if is_gzipped else data
        _refuse_binary_dumps(data.read(len(_SQLITE_FILE)))
        # A dump's rows may hold binary data, so only a bad byte in the schema is an error.
        with open_text(
            data, encoding=encoding, errors="surrogateescape", name=file_name, warn=warn
        ) as text:
            return _checked(_read(file_name, text))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Problem("The gzipped file is damaged or cut off. Copy it again.") from None


def _refuse_binary_dumps(start: bytes) -> None:
    if start.startswith(b"PGDMP"):
        raise Problem("This is pg_dump's own format. Make SQL of it: pg_restore -s -f out.sql FILE")
    if start.startswith(_SQLITE_FILE):
        raise Problem("This is a SQLite database. Give its schema: sqlite3 FILE .schema")


def _read(file_name: str, text: TextIO) -> Schema:
    name, sample = file_name.partition(".")[0], text.read(_SAMPLE)
    text.seek(0)
    if file_name.lower().endswith((".yaml", ".yml", ".json")) or _SPEC.search(sample):
        if len(spec := text.read(MAX_SPEC_CHARS + 1)) > MAX_SPEC_CHARS:
            raise Problem(f"The spec is over the limit of {MAX_SPEC_CHARS >> 20} MB.")
        return read_spec(name, _decoded(Statement(1, spec)).text)
    dialect = dialect_of(sample)
    return read_statements(name, dialect, map(_decoded, statements(text, dialect)))


def _decoded(statement: Statement) -> Statement:
    if found := _UNDECODED_BYTE.search(statement.text):
        line = (statement.line or 1) + statement.text.count("\n", 0, found.start())
        raise Problem(
            f"A byte on line {line} cannot be decoded. Correct that line, or give the file's "
            "--encoding, such as cp1252 or cp1251."
        )
    return statement


def _from_catalog(name: str, dialect: Dialect, texts: list[str]) -> Schema:
    """Read a live database's statements. The splitter removes their comments."""
    prefix = "DELIMITER $#$\n" if dialect == "mysql" else ""
    found = (one for text in texts for one in statements(io.StringIO(prefix + text), dialect))
    return _checked(
        read_statements(name, dialect, (Statement(None, s.text, s.fault) for s in found))
    )


def _checked(schema: Schema) -> Schema:
    if not schema.tables:
        first = schema.unreadable[0] if schema.unreadable else None
        raise Problem(
            "The source has no tables. It needs CREATE TABLE statements, or `entities` in a spec."
            + (f" Line {first.line} could not be read: {first.why}" if first else "")
        )
    assign_roles(schema)
    if not schema.entities:
        raise Problem(
            "The source has only migration bookkeeping. Run the migrations, and dump it again."
        )
    return schema
