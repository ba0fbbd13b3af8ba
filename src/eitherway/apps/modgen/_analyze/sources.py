"""Tells what kind of source it is given, and reads it."""

import gzip
import io
import json
import re
import zlib
from pathlib import Path
from typing import IO

from eitherway.apps.modgen._analyze.ddl import read_statements
from eitherway.apps.modgen._analyze.live import live_statements, sqlite_statements
from eitherway.apps.modgen._analyze.roles import assign_roles
from eitherway.apps.modgen._analyze.schema import Dialect, Schema
from eitherway.apps.modgen._analyze.spec import MAX_SPEC_CHARS, read_spec
from eitherway.apps.modgen._analyze.statements import Statement, dialect_of, statements
from eitherway.plugin import Problem

_SAMPLE = 2**18
_SPEC = re.compile(r'^(?:\{\s*)?"?entities"?\s*:', re.MULTILINE)
_SQLITE_FILE = b"SQLite format 3\0"


def analyze(source: str) -> Schema:
    """A file's path, or a database's URL."""
    if re.match(r"[\w+]+://", source):
        return _from_a_catalog(*live_statements(source))
    file = Path(source)
    if not file.is_file():
        raise Problem(
            f"There is no file {source[:200]!r}. Give a dump, a spec or a database's URL."
        )
    with file.open("rb") as opened:
        if opened.read(len(_SQLITE_FILE)) == _SQLITE_FILE:
            return _from_a_catalog(file.stem, "sqlite", sqlite_statements(file))
        opened.seek(0)
        return analyze_stream(file.name, opened)


def analyze_stream(file_name: str, data: IO[bytes]) -> Schema:
    """A dump, which may be gzipped, or a spec."""
    try:
        is_gzipped = data.read(2) == b"\x1f\x8b"
        data.seek(0)
        return _checked(_read(file_name, gzip.GzipFile(fileobj=data) if is_gzipped else data))  # type: ignore[arg-type]
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Problem("The gzipped file is damaged or cut off. Copy it again.") from None


def _read(file_name: str, data: IO[bytes]) -> Schema:
    start = data.read(_SAMPLE)
    if start.startswith(b"PGDMP"):
        raise Problem("This is pg_dump's own format. Make SQL of it: pg_restore -s -f out.sql FILE")
    if start.startswith(_SQLITE_FILE):
        raise Problem("This is a SQLite database. Give its schema: sqlite3 FILE .schema")
    data.seek(0)
    encoding, name = json.detect_encoding(start), file_name.partition(".")[0]
    sample, text = start.decode(encoding, "replace"), io.TextIOWrapper(data, encoding, "replace")
    try:
        if file_name.lower().endswith((".yaml", ".yml", ".json")) or _SPEC.search(sample):
            if len(spec := text.read(MAX_SPEC_CHARS + 1)) > MAX_SPEC_CHARS:
                raise Problem(f"The spec is over the limit of {MAX_SPEC_CHARS >> 20} MB.")
            return read_spec(name, spec)
        dialect = dialect_of(sample)
        return read_statements(name, dialect, statements(text, dialect))
    finally:
        text.detach()  # The stream is the caller's to close.


def _from_a_catalog(name: str, dialect: Dialect, texts: list[str]) -> Schema:
    """Each goes through the splitter too, for its comments. A catalog has no lines to name."""
    apart = "DELIMITER $#$\n" if dialect == "mysql" else ""
    found = (one for text in texts for one in statements(io.StringIO(apart + text), dialect))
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
