"""What Supabase's and Drizzle's migrations write, and the diagram of what they make."""

import json
import random
import re

import pytest

from eitherway.apps import modgen
from eitherway.apps.modgen._module import Module
from eitherway.apps.modgen._web import diagram

BED = "CREATE TABLE bed (id serial PRIMARY KEY, old int);\n"
ENUM = "CREATE TYPE soil AS ENUM ('clay', 'loam');"


@pytest.fixture
def built(source, tmp_path):
    def build(text):
        found = modgen.build(
            source(text), tmp_path / "out", mode="platform_elements", dialect="postgres"
        )
        declared = json.loads((tmp_path / "out/module.json").read_text())
        return Module.model_validate(declared), found["unreadable"]

    return build


def test_keys_made_from_indexes(built):
    module, unreadable = built("""
        create table "public"."plot" ("code" text not null, "name" text not null);
        CREATE UNIQUE INDEX a ON public.plot USING btree (code);
        CREATE UNIQUE INDEX b ON public.plot USING btree (name);
        alter table "public"."plot" add constraint "plot_pkey" PRIMARY KEY using index "a";
        alter table "public"."plot" add constraint "b" UNIQUE using index "b";""")
    plot = module.entity("plot")
    assert (plot.key, plot.unique, unreadable) == (("code",), (("name",),), [])


@pytest.mark.parametrize(
    "body",
    [
        f"BEGIN IF NOT EXISTS (SELECT FROM pg_type WHERE typname = 'soil') THEN {ENUM} END IF; END",
        f"BEGIN\n{ENUM}\nEXCEPTION\nWHEN duplicate_object THEN null;\nEND",
        f"DECLARE n int; BEGIN IF to_regtype('soil') IS NULL THEN EXECUTE $q${ENUM}$q$; "
        "ELSE RAISE NOTICE 'there; already'; END IF; END;",
    ],
)
def test_guarded_ddl_is_read_once(built, body):
    guarded = """DO $x$ BEGIN
        IF EXISTS (SELECT FROM information_schema.columns WHERE column_name = 'old') THEN
            ALTER TABLE bed RENAME COLUMN old TO size;
        END IF;
        BEGIN ALTER TABLE bed ADD COLUMN kind soil; EXCEPTION WHEN duplicate_column THEN END;
    END $x$;"""
    twice = f"DO $$ {body} $$;\n{guarded}\nALTER TYPE soil ADD VALUE 'sand';\n" * 2
    module, unreadable = built(BED + twice)
    fields = {field.name: field.type.choices for field in module.entity("bed").fields}
    assert (fields, unreadable) == ({"id": (), "size": (), "kind": ("clay", "loam", "sand")}, [])


@pytest.mark.parametrize(
    "step",
    [
        "FOR n IN 1..3 LOOP ALTER TABLE bed ADD COLUMN x int; END LOOP;",
        "EXECUTE format('CREATE TABLE %I (id int)', name);",
        "IF (SELECT count(*) FROM bed) > 3 THEN ALTER TABLE bed ADD COLUMN x int; END IF;",
    ],
)
def test_what_is_procedural_is_reported(built, step):
    module, unreadable = built(f"{BED}DO $$ BEGIN {step} END $$;")
    assert (len(module.entity("bed").fields), [one["line"] for one in unreadable]) == (2, [2])


def test_no_arrow_passes_behind_a_box(built):
    chance = random.Random(3)
    tables = (
        f"CREATE TABLE t{n} (id int PRIMARY KEY, x int, "
        + ", ".join(f"r{k} int REFERENCES t{chance.randrange(20)}" for k in range(2))
        + ");"
        for n in range(20)
    )
    drawn = diagram.lay_out(built("\n".join([*tables, BED]))[0])
    passes = [
        (float(x), float(y))
        for arrow in drawn.arrows
        for x, y in re.findall(r"L(\S+) ([\d.]+)", arrow.path)
    ]
    assert (len(drawn.arrows), len({box[1:] for box in drawn.boxes}), bool(passes)) == (
        40,
        21,
        True,
    )
    for box in drawn.boxes:
        beside = (x for x, y in passes if box.y <= y <= box.y + diagram.HEIGHT)
        assert not any(box.x <= x <= box.x + diagram.WIDTH for x in beside)
