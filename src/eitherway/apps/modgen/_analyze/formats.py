"""Names the formats that are not read, and says what to give instead."""

import re

from eitherway.plugin import Problem

_OR_URL = "or the database's URL"
_PRISMA = f"a Prisma schema, which is not read. Give the folder prisma/migrations, {_OR_URL}"
_RAILS = (
    "Rails' schema.rb or a Rails migration, which is not read. Give db/structure.sql "
    f"(bin/rails db:schema:dump SCHEMA_FORMAT=sql), {_OR_URL}"
)
_BY_CONTENT = {
    r"^\s*(?:datasource|generator)\s+\w+\s*\{|^\s*model\s+\w+\s*\{[^}]*@@?id\b": _PRISMA,
    r"^\s*(?:class \w+ < )?ActiveRecord::(?:Schema|Migration)": _RAILS,
    r"^from django\.db import": f"Django code, which is not read. Give a SQL dump, {_OR_URL}",
    r"^from alembic import": "an Alembic migration, which is not read. Give the output of "
    f"`alembic upgrade head --sql`, {_OR_URL}",
    r"^\s*(?:<|\"?)databaseChangeLog\b": "a Liquibase changelog, which is not read. Give the "
    f"output of `liquibase update-sql`, {_OR_URL}",
    r"^(?:import|\}).* from [\"']drizzle-orm": "a Drizzle schema, which is not read. Give the "
    f"folder of its SQL migrations, {_OR_URL}",
    r"^(?:from|import) sqlalchemy\b": f"SQLAlchemy code, which is not read. Give a dump, {_OR_URL}",
}
_BY_FIRST_BYTES = {
    b"PGDMP": "pg_dump's own format. Make SQL of it: pg_restore -s -f out.sql FILE",
    b"toc.dat\0": "pg_dump's tar format. Make SQL of it: pg_restore -s -f out.sql FILE",
    b"SQLite format 3\0": "a SQLite database. Give its schema: sqlite3 FILE .schema",
    b"TAPE\0": "a SQL Server backup. Restore it, and give the result of Generate Scripts",
}


def refuse_binary(start: bytes) -> None:
    for magic, what in _BY_FIRST_BYTES.items():
        if start.startswith(magic):
            raise Problem(f"This is {what}")


def refuse_other_language(sample: str) -> None:
    for sign, what in _BY_CONTENT.items():
        if re.search(sign, sample, re.MULTILINE):
            raise Problem(f"This is {what}.")
