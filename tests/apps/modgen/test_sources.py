"""Migrations, SQL Server scripts, DBML, and the formats that are only named."""

import zipfile

import pytest

from eitherway.apps import modgen
from eitherway.apps.modgen._analyze.sources import analyze
from eitherway.apps.modgen._execute.convert import to_module
from eitherway.plugin import Problem
from tests.support.processes import eitherway, shared

FIRST, SECOND = "CREATE TABLE a (id int PRIMARY KEY);", "ALTER TABLE a RENAME TO b;"
THIRD, DOWN = "ALTER TABLE b RENAME TO c;", "DROP TABLE a; DROP TABLE b; DROP TABLE c;"


def folder_of(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    return path


@pytest.mark.parametrize("name", ["garden_migrations", "garden.sqlserver.sql", "garden.dbml"])
def test_the_shared_gardens(name):
    found = modgen.resolve(shared(f"schemas/{name}"))
    assert (found["tables"], found["unreadable"], found["notes"]) == (2, [], [])
    assert [(one["target"].lower(), one["by_name"]) for one in found["relations"]] == [
        ("bed", False)
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"V1__a.sql": FIRST, "V1.2__b.sql": SECOND, "V1.10__c.sql": THIRD, "U1.10__c.sql": DOWN},
        {
            "V1__a.sql": "What?",
            "B2__b.sql": FIRST + SECOND,
            "V2__b.sql": "What?",
            "R__c.sql": THIRD,
        },
        {"1_a.up.sql": FIRST, "2_b.up.sql": SECOND, "10_c.up.sql": THIRD, "10_c.down.sql": DOWN},
        {
            "schema.sql": FIRST,
            "migrations/1_a.sql": f"-- migrate:up\n{FIRST}\n-- migrate:down\n{DOWN}",
            "migrations/2_b.sql": f"-- +goose Down\n{DOWN}\n-- +goose Up\n{SECOND}{THIRD}",
        },
        {"9_a/migration.sql": FIRST, "10_b/migration.sql": SECOND + THIRD, "lock.toml": ""},
        {
            "2024-01-09-000000_a/up.sql": FIRST + SECOND + THIRD,
            "2024-01-09-000000_a/down.sql": DOWN,
        },
    ],
    ids=["flyway", "baseline", "golang-migrate", "dbmate", "prisma", "diesel"],
)
def test_migrations_are_applied_in_order_without_their_down_steps(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "db.zip", "w") as archive:
        for name, text in (files | {"__MACOSX/._1.sql": "\0"}).items():
            archive.writestr(f"db/{name}", text)
    for given in (folder_of(tmp_path / "db", files), tmp_path / "db.zip"):
        found = modgen.resolve(given)
        assert (list(found["roles"]), found["unreadable"]) == (["c"], [])


def test_later_migrations_undo_earlier_ones(tmp_path):
    first = """
    CREATE TYPE "Role" AS ENUM ('a', 'b');
    CREATE TABLE team (id serial PRIMARY KEY);
    CREATE TABLE person (id serial PRIMARY KEY, mail text UNIQUE, nick text, role "Role", age int
        CHECK (age > 0), old int CHECK (old > 0), exclude int, boss int REFERENCES team);
    CREATE UNIQUE INDEX "nick_key" ON person (nick); CREATE INDEX ON person (age);
    CREATE INDEX ON person (old); CREATE VIEW v AS SELECT 1;
    CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN DELETE FROM team; END $$;
    CREATE TRIGGER t AFTER INSERT ON person EXECUTE FUNCTION f();
    """
    second = """
    CREATE TABLE IF NOT EXISTS team (other int);
    DROP INDEX "nick_key"; DROP VIEW v; DROP TRIGGER t ON person; DROP FUNCTION f();
    ALTER TABLE person DROP CONSTRAINT person_mail_key, DROP CONSTRAINT person_boss_fkey,
        DROP old, DROP COLUMN IF EXISTS never, ADD FOREIGN KEY (boss) REFERENCES person;
    ALTER TABLE person RENAME age TO years; ALTER TABLE IF EXISTS never DROP x;
    ALTER TYPE "Role" ADD VALUE 'c' BEFORE 'b'; ALTER TYPE "Role" RENAME VALUE 'a' TO 'z';
    What?;
    """
    schema = analyze(str(folder_of(tmp_path / "db", {"1_a.sql": first, "2_b.sql": second})))
    module, notes = to_module(schema)
    person = module.entity("person")
    assert (schema.features, notes, person.unique) == ([], [], ())
    assert [(one.file, one.line) for one in schema.unreadable] == [("2_b.sql", 8)]
    assert [field.name for field in person.fields[3:]] == ["role", "years", "exclude", "boss"]
    assert person.field("role").type.choices == ("z", "c", "b")
    assert [relation.target for relation in person.relations] == ["person"]
    assert [check.condition for check in person.checks] == ['"years" > 0']
    assert [index.fields for index in person.indexes] == [("years",)]
    assert module.entity("team").key == ("id",)


def test_a_namesake_is_neither_dropped_nor_replaced(resolved):
    found = resolved(
        "CREATE TABLE audit.a (id int); DROP TABLE IF EXISTS a; CREATE TABLE a (id int);"
        + "".join(
            f"CREATE OR REPLACE FUNCTION {signature} RETURNS int AS $$ SELECT 1 $$;"
            for signature in ("f(n int)", "f(n text)", "audit.f(n int)", "f(n  int)")
        )
    )
    assert (list(found["roles"]), len(found["complex_features"])) == (["audit.a", "a"], 3)


def test_a_sql_server_script(source):
    script = """
IF OBJECT_ID(N'a') IS NULL CREATE TABLE [dbo].[a] ([Id] [int] IDENTITY(1,1) PRIMARY KEY CLUSTERED)
CREATE TABLE b ([Id] [uniqueidentifier] ROWGUIDCOL NOT NULL DEFAULT (newid()), [On] [bit] NULL,
  [Price] [money] NULL, [Twice] AS ([Price]*(2)) PERSISTED, [Version] [timestamp] NOT NULL)
INSERT [dbo].[b] ([On]) VALUES (1)
ALTER TABLE b ADD [Up] int, [At] datetime2(7) NOT NULL CONSTRAINT d DEFAULT (getdate())
GO
ALTER TABLE [dbo].[b] ADD CONSTRAINT [DF] DEFAULT ((1)) FOR [On]
ALTER TABLE [dbo].[b] WITH CHECK ADD CONSTRAINT [F] FOREIGN KEY([Up]) REFERENCES [dbo].[a] ([Id])
ON DELETE CASCADE
ALTER TABLE [dbo].[b] CHECK CONSTRAINT [F]
ALTER TABLE [dbo].[b] WITH CHECK ADD CONSTRAINT [C] CHECK (([Price]>=(0)))
EXEC sp_rename 'dbo.b.Up', 'Parent', 'COLUMN'
GO
CREATE PROC p AS
CREATE TABLE #scratch (id int);
INSERT a DEFAULT VALUES;
GO
"""
    schema = analyze(str(source(script, encoding="utf-16")))
    assert (schema.dialect, list(schema.tables), schema.unreadable) == ("sqlserver", ["a", "b"], [])
    b = to_module(schema)[0].entity("b")
    assert [(f.type.kind, f.filled or f.default) for f in b.fields[1:]] == [
        *[("uuid", "uuid"), ("boolean", True), ("decimal", None), ("text", "computed")],
        *[("binary", "computed"), ("integer", None), ("datetime", "now")],
    ]
    assert [(one.fields, one.on_delete) for one in b.relations] == [(("parent",), "CASCADE")]
    assert ([c.condition for c in b.checks], schema.features[0].name) == (['"price" >= 0'], "p")


def test_dbml(resolved):
    text = """
    Enum state {\n new\n old\n }
    Table shop.a {\n id int [pk, increment]\n s state [default: 'old']\n }
    Table b {\n id int [pk]\n owner int\n at timestamp [default: `now()`]\n }
    Ref: shop.a.id < b.owner [delete: cascade]
    Ref: b.id <> shop.a.id
    """
    found = resolved(text, "pasted")
    assert found["roles"] == {"shop.a": "entity", "b": "entity", "b_a": "join"}
    assert (found["relations"][0]["columns"], found["dialect"]) == (["owner"], "dbml")
    with pytest.raises(Problem, match="DBML"):
        resolved("Table a {\n id int [ref: > gone.id]\n}", "a.dbml")


@pytest.mark.parametrize(
    ("name", "advice"), [("garden.prisma", "prisma/migrations"), ("garden_schema.rb", "structure")]
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, advice):
    file = shared(f"schemas/{name}")
    for given in (file, folder_of(tmp_path / "db", {name: file.read_text()})):
        with pytest.raises(Problem, match=advice):
            modgen.resolve(given)


@pytest.mark.parametrize(
    "aside",
    [
        "-- https://example.com/blob/main, from a MySQL dump",
        "/* PRAGMA\n `a` ENGINE=x */",
        "COMMENT ON TABLE a IS 'a blob, AUTO_INCREMENT';",
    ],
)
def test_only_code_sways_the_dialect(source, aside):
    file = source(f"CREATE TABLE a (id int);\n{aside}\n")
    assert modgen.resolve(file)["dialect"] == "postgres"
    assert "Read as mysql" in eitherway("modgen", "resolve", file, "--dialect", "MariaDB").stdout


def test_a_zip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("eitherway.apps.modgen._analyze.sources.MAX_UNZIPPED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "db.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.sql", FIRST + " " * 2**20)
    with pytest.raises(Problem, match="over 1 MB"):
        modgen.resolve(tmp_path / "db.zip")
