"""Reads a live database's DDL from its catalog, over a read-only connection."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection

from eitherway.apps.modgen._analyze.schema import Dialect
from eitherway.apps.modgen._database import connect, parse_url
from eitherway.plugin import Problem

# Leaves out system objects and those of extensions.
_USER_DEFINED = """n.nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (
    SELECT FROM pg_depend d WHERE d.objid = {0}.oid AND d.deptype = 'e')"""
_TABLES = f"""FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace {{}}
    WHERE c.relkind IN ('r', 'p') AND {_USER_DEFINED.format("c")}"""
_PARENTS = "JOIN pg_inherits ON inhrelid = c.oid JOIN pg_class p ON p.oid = inhparent"
_TYPES = f"""FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    WHERE {_USER_DEFINED.format("t")}"""
_POSTGRES = (
    f"""SELECT concat('CREATE TYPE ', t.oid::regtype, ' AS ENUM (', (
        SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
        FROM pg_enum WHERE enumtypid = t.oid), ')') {_TYPES} AND t.typtype = 'e'""",
    f"""SELECT concat('CREATE DOMAIN ', t.oid::regtype, ' AS ', format_type(typbasetype, typtypmod))
        {_TYPES} AND t.typtype = 'd'""",
    f"""SELECT concat('CREATE TABLE ', c.oid::regclass, ' (', (
        SELECT string_agg(concat(
            quote_ident(attname), ' ', format_type(atttypid, atttypmod),
            CASE WHEN attnotnull THEN ' NOT NULL' END,
            CASE WHEN attidentity <> '' THEN ' GENERATED ALWAYS AS IDENTITY'
                WHEN attgenerated <> '' THEN ' GENERATED ALWAYS AS (1) STORED'
                ELSE ' DEFAULT ' || pg_get_expr(adbin, adrelid) END
        ), ', ' ORDER BY attnum)
        FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped), ')') {_TABLES.format("")}""",
    f"""SELECT concat('ALTER TABLE ', inhparent::regclass, ' ATTACH PARTITION ', c.oid::regclass)
        {_TABLES.format(_PARENTS)}
        AND (c.relispartition OR c.relnatts = p.relnatts)""",
    f"""SELECT concat('ALTER TABLE ', c.oid::regclass, ' ADD CONSTRAINT ', quote_ident(conname),
        ' ', pg_get_constraintdef(k.oid))
        {_TABLES.format("JOIN pg_constraint k ON conrelid = c.oid")}
        AND contype IN ('p', 'f', 'c', 'x') AND conparentid = 0""",
    f"""SELECT pg_get_indexdef(indexrelid) {_TABLES.format("JOIN pg_index ON indrelid = c.oid")}
        AND NOT indisprimary AND NOT indisexclusion""",
    f"""SELECT pg_get_triggerdef(g.oid) {_TABLES.format("JOIN pg_trigger g ON tgrelid = c.oid")}
        AND NOT tgisinternal AND NOT c.relispartition""",
    f"""SELECT pg_get_functiondef(p.oid) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
        WHERE prokind IN ('f', 'p') AND {_USER_DEFINED.format("p")}""",
    f"""SELECT pg_get_ruledef(r.oid) {_TABLES.format("JOIN pg_rewrite r ON ev_class = c.oid")}""",
    f"""SELECT concat('CREATE VIEW ', c.oid::regclass) FROM pg_class c
        JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE relkind IN ('v', 'm') AND {_USER_DEFINED.format("c")}""",
)
# Each query gives a kind and a name. The number is the column of SHOW CREATE that has the DDL.
_MYSQL = {
    "SELECT if(table_type = 'VIEW', 'VIEW', 'TABLE'), table_name FROM information_schema.tables "
    "WHERE table_schema = database()": 1,
    "SELECT 'TRIGGER', trigger_name FROM information_schema.triggers "
    "WHERE trigger_schema = database()": 2,
    "SELECT routine_type, routine_name FROM information_schema.routines "
    "WHERE routine_schema = database()": 2,
    "SELECT 'EVENT', event_name FROM information_schema.events WHERE event_schema = database()": 3,
}


def live_statements(url: str) -> tuple[str, Dialect, list[str]]:
    """Returns the database's name, its dialect and its DDL statements."""
    address = parse_url(url)
    name = Path(address.database or "module").stem
    if address.get_backend_name() == "sqlite":
        return name, "sqlite", sqlite_statements(Path(address.database or ""))
    with connect(address) as connection:
        if connection.dialect.name != "postgresql":
            return name, "mysql", list(_mysql_statements(connection))
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        connection.exec_driver_sql("SET LOCAL search_path = pg_catalog")  # Qualifies every name.
        results = (
            connection.exec_driver_sql(f"{query} ORDER BY 1").scalars() for query in _POSTGRES
        )
        return name, "postgres", [text.strip().rstrip(";") for texts in results for text in texts]


def sqlite_statements(file: Path) -> list[str]:
    if not file.is_file():
        raise Problem(f"There is no database at {file}. Write its path after sqlite:///")
    try:
        uri = f"{file.resolve().as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
            rows = db.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY rowid")
            return [text for (text,) in rows]
    except sqlite3.Error as error:
        raise Problem(f"{file} cannot be read: {error}.") from None


def _mysql_statements(connection: Connection) -> Iterator[str]:
    connection.exec_driver_sql("START TRANSACTION READ ONLY")
    quoted = connection.dialect.identifier_preparer.quote_identifier
    for query, index in _MYSQL.items():
        for kind, name in connection.exec_driver_sql(f"{query} ORDER BY 2").all():
            row = connection.exec_driver_sql(f"SHOW CREATE {kind} {quoted(name)}", ()).one()
            yield row[index] or f"CREATE {kind} {quoted(name)}"  # This user may not see the body.
