import gzip
import json
import shutil
import subprocess
import sys
import tracemalloc
from collections import Counter

import pytest

from eitherway.apps import modgen
from eitherway.apps.modgen._analyze.sources import analyze
from eitherway.apps.modgen._execute.convert import to_module
from eitherway.plugin import Problem
from tests.support.postgres import programs
from tests.support.processes import eitherway, shared

NOTE = "CREATE TABLE note (id integer PRIMARY KEY, n integer, changed timestamp);\n"
MIGRATE = """
import os, sys, django
from django.conf import settings
from django.core.management import call_command
from sqlalchemy import make_url
url = make_url(sys.argv[1])
engine = "django.db.backends." + url.get_backend_name().replace("sqlite", "sqlite3")
database = dict(ENGINE=engine, NAME=url.database, USER=url.username, HOST=url.host, PORT=url.port)
apps = "admin auth contenttypes sessions sites flatpages redirects".split()
installed = [f"django.contrib.{app}" for app in apps]
settings.configure(DATABASES={"default": database}, INSTALLED_APPS=installed)
django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
"""


def figures(found):
    return found["tables"], found["entities"], len(found["complex_features"]), found["mode"]


@pytest.mark.parametrize(
    ("name", "dialect", "expected"),
    [
        ("timestamps_only.pg", "postgres", (7, 4, 0, "platform_elements")),
        ("hidden_logic.mysql", "mysql", (2, 2, 2, "code")),
        ("odd_types.sqlite", "sqlite", (1, 1, 0, "platform_elements")),
    ],
)
def test_the_shared_files(name, dialect, expected):
    found = modgen.resolve(shared(f"schemas/{name}.sql"))
    assert (found["dialect"], figures(found), found["unreadable"]) == (dialect, expected, [])
    by_name = [(one["table"], one["target"]) for one in found["relations"] if one["by_name"]]
    assert (("book", "shelf") in by_name) == (dialect == "postgres")


@pytest.mark.parametrize("database", ["postgres", "sqlite"])
def test_django_s_own_apps_as_dumped_and_live(request, tmp_path, database):
    if database == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        dump = [programs() / "pg_dump", url]
    elif shutil.which("sqlite3"):
        url, dump = f"sqlite:///{tmp_path}/site.db", ["sqlite3", tmp_path / "site.db", ".dump"]
    else:
        pytest.skip("sqlite3 is not installed")
    subprocess.run([sys.executable, "-c", MIGRATE, url], check=True)
    (tmp_path / "dump.sql").write_bytes(subprocess.check_output(dump))
    dumped, live = modgen.resolve(tmp_path / "dump.sql"), modgen.resolve(url)
    for found in (dumped, live):
        assert (figures(found), found["unreadable"]) == ((14, 9, 0, "platform_elements"), [])
        assert Counter(found["roles"].values()) == {"entity": 9, "join": 4, "bookkeeping": 1}
    columns = [
        analyze(one).tables["auth_user"].columns for one in (url, str(tmp_path / "dump.sql"))
    ]
    assert columns[0] == columns[1]


def test_a_live_database_s_logic_and_odd_names(postgres, odd_names):
    url = postgres.new_database()
    logic = """
    CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN NEW.id := 1; RETURN NEW; END $$;
    CREATE TRIGGER bump BEFORE INSERT ON "select" FOR EACH ROW EXECUTE FUNCTION bump();
    """
    psql = [programs() / "psql", "-q", "-v", "ON_ERROR_STOP=1", url]
    subprocess.run(psql, input=odd_names.read_text() + logic, text=True, check=True)
    found = modgen.resolve(url)
    assert (figures(found), found["unreadable"]) == ((10, 9, 1, "code"), [])
    assert found["roles"] == modgen.resolve(odd_names)["roles"]
    with pytest.raises(Problem, match="cannot be used") as refused:
        modgen.resolve(url.replace("test@", "nobody:hunter2@"))
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("logic", "is_complex"),
    [
        ("BEGIN UPDATE note SET changed = CURRENT_TIMESTAMP WHERE id = NEW.id; END", False),
        ("FOR EACH ROW SET NEW.changed = NOW()", False),
        ("FOR EACH ROW BEGIN IF NEW.n <> OLD.n THEN SET NEW.changed = NOW(); END IF; END", False),
        ("FOR EACH ROW SET NEW.changed = NOW(), NEW.n = OLD.n + 1", True),
        ("BEGIN UPDATE other SET changed = CURRENT_TIMESTAMP WHERE id = NEW.id; END", True),
        ("BEGIN UPDATE note SET changed = datetime('now', '+1 day') WHERE id = NEW.id; END", True),
        ("BEGIN SELECT CASE WHEN NEW.n < 0 THEN RAISE(ABORT, 'end;') END; END", True),
        ("FOR EACH ROW EXECUTE FUNCTION moddatetime('changed')", False),
        ("FOR EACH ROW EXECUTE FUNCTION from_an_extension()", True),
    ],
)
def test_a_trigger_is_complex_unless_it_only_sets_a_timestamp(source, logic, is_complex):
    text = f"{NOTE}CREATE TRIGGER t BEFORE UPDATE ON note {logic};\nCREATE TABLE other (id int);"
    schema = analyze(str(source(text)))
    assert (list(schema.tables), schema.unreadable) == (["note", "other"], [])
    assert [feature.line for feature in schema.features] == [2] * is_complex
    assert schema.tables["note"].column("changed").touched != is_complex


def test_what_cannot_be_read_is_reported_with_its_line(resolved):
    found = resolved(
        f"-- A comment; with 'a quote\n{NOTE}\nCRATE TABLE x (id int);\n/* ; */ CREATE TABLE a (\n"
        "id int, b int NOT SURE);\nALTER TABLE gone ADD c int;\nCREATE TABLE cut (s text DEFAULT 'a"
    )
    assert [one["line"] for one in found["unreadable"]] == [4, 5, 7, 8]
    assert (list(found["roles"]), found["rule"]) == (["note", "a"], "unreadable-statements")


def test_no_statement_hides_another(resolved):
    found = resolved(
        "CREATE TABLE event (id int, begin date);\nCREATE TABLE a (id int);\n"
        "INSERT INTO a VALUES (1)\n"
        "CREATE TABLE b (id int)\nCREATE TRIGGER t AFTER INSERT ON a BEGIN DELETE FROM a; END;\n"
        "CREATE TABLE c (id int) CREATE TABLE d (id int);"
    )
    assert (list(found["roles"]), len(found["complex_features"])) == (["event", "a", "b", "c"], 1)
    assert [one["line"] for one in found["unreadable"]] == [6]


def test_a_spec_s_defaults_and_lists(source):
    spec = """entities:
      tag: [name]
      post:
        tags: [tag]
        paid: boolean required default false
        state: {type: [new, old], default: old}
        at: {type: datetime, default: now}
        views: int default many
    """
    schema = analyze(str(source(spec, "blog.yaml")))
    columns = [(c.name, c.default, c.filled) for c in schema.tables["post"].columns[1:]]
    assert columns == [
        ("paid", False, None),
        ("state", "old", None),
        ("at", None, "now"),
        ("views", None, None),
    ]
    assert schema.tables["post_tags"].role == "join"
    assert schema.notes == ["The default of post.views, 'many', is left out."]


def test_changes_after_the_table_was_made(source):
    table = analyze(
        str(
            source(
                "/*M!999999\\- enable the sandbox mode */\n"
                "CREATE TABLE `a` (`id` int NOT NULL, `x` int, `y` enum('p','it''s'));"
                "ALTER TABLE `a` ADD PRIMARY KEY (`id`), ADD UNIQUE KEY `u` (`x`), ADD KEY (y);"
                "ALTER TABLE `a` MODIFY `id` int NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=3;"
                "ALTER TABLE a CHANGE x z tinyint(1) DEFAULT '1', RENAME TO b;"
            )
        )
    ).tables["b"]
    assert (table.key, table.unique, table.columns[0].filled) == (["id"], [["z"]], "serial")
    assert (table.columns[1].default, table.columns[2].type.choices) == (True, ("p", "it's"))


def test_a_default_of_0_is_no_relation_by_name(resolved):
    text = "CREATE TABLE host (id int PRIMARY KEY); CREATE TABLE g (host_id int DEFAULT {});"
    assert [len(resolved(text.format(value))["relations"]) for value in ("NULL", 0)] == [1, 0]


def test_which_tables_are_entities(resolved):
    pair = "a_id int REFERENCES a, b_id int REFERENCES b"
    found = resolved(
        "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);"
        f"CREATE TABLE tagged (id int PRIMARY KEY, {pair}, created_at timestamp);"
        f"CREATE TABLE loan ({pair}, due date); CREATE TABLE a_1 PARTITION OF a DEFAULT;"
        'CREATE TABLE "_prisma_migrations" (id text); CREATE TABLE bird_migrations (id int);'
    )
    assert list(found["roles"].values()) == [
        *("entity", "entity", "join", "entity", "partition", "bookkeeping", "entity")
    ]


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        (
            "/*!40101 SET a=1 */; INSERT INTO note VALUES ",
            r"(1,'it\'s; CREATE TABLE x (\\'),",
            "(2,'');",
        ),
        ("COPY public.note FROM stdin;\n", "1\tit's; CREATE TABLE x (\n", "\\.\n"),
        (
            "PRAGMA a=1;\n",
            "INSERT INTO note VALUES(1,'it''s;\nCREATE TABLE x (" + "-" * 900 + "\\');\n",
            "",
        ),
    ],
    ids=["mysql", "postgres", "sqlite"],
)
def test_rows_are_passed_over_in_flat_memory(source, start, row, end):
    file = source(
        NOTE + start + row * (12_000_000 // len(row)) + end + "\nCREATE TABLE last (id int);"
    )
    analyze(str(source(NOTE, "warm.sql")))
    tracemalloc.start()
    schema = analyze(str(file))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (list(schema.tables), schema.unreadable) == (["note", "last"], [])
    assert peak < file.stat().st_size / 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gzip"])
def test_a_dump_as_people_save_it(tmp_path, encoding):
    text = f"-- Größe\n{NOTE}".replace("\n", "\r\n")
    data = gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)
    (tmp_path / "dump").write_bytes(data)
    assert figures(modgen.resolve(tmp_path / "dump")) == (1, 1, 0, "platform_elements")


def test_a_spec(resolved):
    spec = """
    entities:
      member: {name: string required, on: boolean}
      book:
        fields:
          - {name: title, type: text, required: true}
          - state: [shelved, lent]
          - borrower: member
    """.replace("\n    ", "\n")
    found = resolved(spec, "library.yaml")
    assert (figures(found), found["relations"][0]["columns"]) == (
        (2, 2, 0, "platform_elements"),
        ["borrower_id"],
    )
    found = resolved(spec + "workflows: [Remind]\nintegrations: {stripe: Fees}\nrealtime: true")
    assert [one["name"] for one in found["complex_features"]] == [
        "Remind",
        "stripe",
        "real-time updates",
    ]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "a.sql", "has no tables"),
        ("SELECT 1;\nHello;", "a.sql", "no tables.*Line 2 could not be read"),
        ("PGDMP", "a.dump", "pg_restore"),
        ("entities: [", "a.yaml", "not valid YAML"),
        ("entities: {a: {b: txet}}", "a.yaml", "a.b: 'txet' is neither"),
        ("entities: {a: {b: {type: text, requird: true}}}", "a.yaml", "a.b has no option"),
        ("entities: [a]\nworkflow: x", "a.yaml", "Use workflows"),
    ],
)
def test_a_source_that_is_no_use(resolved, text, name, message):
    with pytest.raises(Problem, match=message):
        resolved(text, name)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(Problem, match="There is no database"):
        modgen.resolve(f"sqlite:///{tmp_path}/typo.db")
    assert "typo.db" not in [file.name for file in tmp_path.iterdir()]


def test_checks_and_indexes_are_carried_over_or_listed(source):
    dump = """
    CREATE TABLE part (id int PRIMARY KEY, price numeric CHECK (price > (0)::numeric), kind text,
        CONSTRAINT known CHECK ((kind)::text = ANY ((ARRAY['a'::varchar, 'b'::varchar])::text[])),
        CONSTRAINT shaped CHECK (kind ~ '^a'), CONSTRAINT sly CHECK (pg_sleep(9) IS NULL));
    CREATE INDEX plain ON part USING btree (kind, price DESC);
    CREATE UNIQUE INDEX partial ON part (kind) WHERE price > 1;
    CREATE INDEX folded ON part (lower(kind));
    """
    module, notes = to_module(analyze(str(source(dump))))
    [part] = module.entities
    assert [check.condition for check in part.checks] == ['"price" > 0', "\"kind\" IN ('a', 'b')"]
    assert ([index.fields for index in part.indexes], part.unique) == ([("kind", "price")], ())
    assert [note.split(" of part")[0].split()[-1] for note in notes] == [
        *("shaped", "sly", "partial", "folded")
    ]


def test_a_latin_1_dump_keeps_its_accents_and_says_how_it_was_read(tmp_path):
    dump = shared("schemas/latin1.mysql.sql")
    done = eitherway("modgen", "build", dump, "-o", tmp_path / "out", "--json")
    assert json.loads(done.stdout)["tables"] == 1
    assert "--encoding" in done.stderr
    module = json.loads((tmp_path / "out/module.json").read_bytes())
    assert "['créé', 'payé']" in str(module)


STATES = "CREATE TABLE `job` (`id` int PRIMARY KEY, `state` enum('новый','готов'));\n"


def test_another_encoding_can_be_named(tmp_path):
    (file := tmp_path / "dump.sql").write_text(STATES, encoding="cp1251")
    done = eitherway("modgen", "build", file, "-o", tmp_path / "out", "--encoding", "cp1251")
    assert done.stderr == ""
    assert "готов" in str(json.loads((tmp_path / "out/module.json").read_bytes()))
    with pytest.raises(Problem, match=r"line 1 .*--encoding"):
        modgen.resolve(file, encoding="utf-8")


def test_binary_data_in_a_dump_s_rows_does_not_spoil_its_schema(tmp_path, caplog):
    rows = b"INSERT INTO `job` VALUES (1,_binary '\x89PNG\x81\x8d\xff');\n"
    (file := tmp_path / "dump.sql").write_bytes(STATES.encode() + rows)
    modgen.build(file, tmp_path / "out")
    assert "готов" in str(json.loads((tmp_path / "out/module.json").read_bytes()))
    assert caplog.text == ""
