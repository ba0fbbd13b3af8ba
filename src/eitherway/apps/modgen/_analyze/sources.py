"""Tells what kind of source it is given, and reads it."""

import contextlib
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

from eitherway.apps.modgen._analyze import dialects, formats, migrations
from eitherway.apps.modgen._analyze.ddl import read_statements
from eitherway.apps.modgen._analyze.live import live_statements, sqlite_statements
from eitherway.apps.modgen._analyze.roles import assign_roles
from eitherway.apps.modgen._analyze.schema import Dialect, Schema, SqlDialect, place
from eitherway.apps.modgen._analyze.spec import MAX_SPEC_CHARS, read_spec
from eitherway.apps.modgen._analyze.statements import Statement, statements
from eitherway.plugin import Problem, open_text

MAX_UNZIPPED_BYTES = 200 * 2**20

_SAMPLE = 2**18
_SPEC = re.compile(r'^(?:\{\s*)?"?entities"?\s*:', re.MULTILINE)
_DBML = re.compile(r"^\s*Table\s+[^\n(;{]+\{", re.MULTILINE | re.IGNORECASE)
_SQLITE_FILE = b"SQLite format 3\0"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_NOT_SOURCES = ("__MACOSX", "node_modules")

Files = Mapping[PurePosixPath, Callable[[], IO[bytes]]]


@dataclass(frozen=True)
class Reading:
    """What the user says of a source. The rest is detected."""

    encoding: str | None = None
    dialect: str | None = None
    warn: Callable[[str], object] | None = None

    def open(self, data: IO[bytes], name: str) -> contextlib.AbstractContextManager[TextIO]:
        # A dump's rows may hold binary data, so only a bad byte in the schema is an error.
        return open_text(
            data, encoding=self.encoding, errors="surrogateescape", name=name, warn=self.warn
        )

    def dialect_of(self, samples: Iterable[str]) -> SqlDialect:
        return dialects.named(self.dialect) if self.dialect else dialects.guess(samples)


def analyze(source: str, reading: Reading | None = None) -> Schema:
    """Read the schema in a file, in a folder of migrations, or in the database at a URL."""
    if re.match(r"[\w+]+://", source):
        return _from_catalog(*live_statements(source))
    path, reading = Path(source), reading or Reading()
    if source and path.is_dir():
        files = {
            PurePosixPath(file.relative_to(path).as_posix()): partial(file.open, "rb")
            for file in path.rglob("*")
            if file.is_file()
        }
        return _from_folder(path.resolve().name, cast(Files, files), reading)
    if not path.is_file():
        raise Problem(
            f"There is no file {source[:200]!r}. Give a dump, a folder of migrations, a spec or a "
            "database's URL."
        )
    with path.open("rb") as opened:
        if opened.read(len(_SQLITE_FILE)) == _SQLITE_FILE:
            return _from_catalog(path.stem, "sqlite", sqlite_statements(path))
        opened.seek(0)
        return analyze_stream(path.name, opened, reading)


def analyze_stream(file_name: str, data: IO[bytes], reading: Reading) -> Schema:
    """Read the schema in a dump, which may be gzipped, in a spec, or in a zip of migrations."""
    start, name = data.read(4), file_name.partition(".")[0]
    data.seek(0)
    try:
        if start in (b"PK\3\4", b"PK\5\6"):
            return _from_zip(name, data, reading)
        if start.startswith(b"\x1f\x8b"):
            data = cast(IO[bytes], gzip.GzipFile(fileobj=data, mode="rb"))
        formats.refuse_binary(data.read(len(_SQLITE_FILE)))
        with reading.open(data, file_name) as text:
            return _checked(_from_text(name, file_name.lower(), text, reading))
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        raise Problem("The compressed file is damaged or cut off. Copy it again.") from None


def _from_text(name: str, file_name: str, text: TextIO, reading: Reading) -> Schema:
    sample = text.read(_SAMPLE)
    text.seek(0)
    if not re.search(r"(?im)^\s*CREATE\s+TABLE\b", sample) or not file_name.endswith(".sql"):
        formats.refuse_other_language(sample)
    if file_name.endswith((".yaml", ".yml", ".json")) or _SPEC.search(sample):
        return read_spec(name, _whole(text))
    if file_name.endswith(".dbml") or (_DBML.search(sample) and not file_name.endswith(".sql")):
        from eitherway.apps.modgen._analyze.dbml import read_dbml  # Its grammar is slow to import.

        return read_dbml(name, _whole(text))
    dialect = reading.dialect_of([sample])
    return read_statements(name, dialect, map(_decoded, statements(text, dialect)))


def _from_zip(name: str, data: IO[bytes], reading: Reading) -> Schema:
    with zipfile.ZipFile(data) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_UNZIPPED_BYTES:
            limit = MAX_UNZIPPED_BYTES >> 20
            raise Problem(f"The zip holds over {limit} MB. Unpack it, and give the folder.")
        methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(entry.flag_bits & 1 or entry.compress_type not in methods for entry in entries):
            raise Problem("The zip has a password or an unusual compression. Make a plain one.")
        files = {
            PurePosixPath(entry.filename.replace("\\", "/")): partial(archive.open, entry)
            for entry in entries
        }
        return _from_folder(name, files, reading)


def _from_folder(name: str, files: Files, reading: Reading) -> Schema:
    visible = [
        path
        for path in files
        if not any(part.startswith(".") or part in _NOT_SOURCES for part in path.parts)
    ]
    applied, others = migrations.in_order(visible)
    if not applied:
        for path in sorted(visible)[:200]:
            with files[path]() as data:
                formats.refuse_other_language(data.read(4096).decode(errors="replace"))
        raise Problem(f"{name} holds no SQL files. Give a folder of SQL migrations, or a dump.")

    def texts(how: Reading) -> Iterator[tuple[str, TextIO]]:
        for path in applied:
            with files[path]() as data, how.open(data, str(path)) as text:
                yield str(path), text

    share, quietly = max(2048, _SAMPLE // len(applied)), replace(reading, warn=lambda _: None)
    dialect = reading.dialect_of([text.read(share) for _, text in texts(quietly)])
    found = (
        statement._replace(file=file)
        for file, text in texts(reading)
        for statement in statements(text, dialect)
    )
    schema = read_statements(name, dialect, map(_decoded, found))
    schema.notes += [f"{path} is no migration, and is not read." for path in others]
    return _checked(schema)


def _whole(text: TextIO) -> str:
    if len(whole := text.read(MAX_SPEC_CHARS + 1)) > MAX_SPEC_CHARS:
        raise Problem(f"The spec is over the limit of {MAX_SPEC_CHARS >> 20} MB.")
    return _decoded(Statement(1, whole)).text


def _decoded(statement: Statement) -> Statement:
    if found := _UNDECODED_BYTE.search(statement.text):
        line = (statement.line or 1) + statement.text.count("\n", 0, found.start())
        raise Problem(
            f"A byte on {place(statement.file, line)} cannot be decoded. Correct that line, or "
            "give the file's --encoding, such as cp1252 or cp1251."
        )
    return statement


def _from_catalog(name: str, dialect: Dialect, texts: list[str]) -> Schema:
    """Read a live database's statements. The splitter removes their comments."""
    prefix = "DELIMITER $#$\n" if dialect == "mysql" else ""
    found = (one for text in texts for one in statements(io.StringIO(prefix + text), dialect))
    return _checked(read_statements(name, dialect, (one._replace(line=None) for one in found)))


def _checked(schema: Schema) -> Schema:
    if not schema.tables:
        first = schema.unreadable[0] if schema.unreadable else None
        where = f" of {first.file}" if first and first.file else ""
        raise Problem(
            "The source has no tables. It needs CREATE TABLE statements, or `entities` in a spec."
            + (f" Line {first.line}{where} could not be read: {first.why}" if first else "")
        )
    assign_roles(schema)
    if not schema.entities:
        raise Problem(
            "The source has only migration bookkeeping. Run the migrations, and dump it again."
        )
    return schema
