"""A served module loses no data, on each of the three databases."""

import contextlib
import sqlite3
import subprocess
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from eitherway.apps import modgen
from eitherway.apps.modgen._database import make_engine, parse_url
from eitherway.apps.modgen._serve.app import create_app
from eitherway.plugin import Problem
from tests.apps.modgen.browsing import pick, press, save
from tests.support.postgres import programs

expect = pytest.importorskip("playwright.sync_api").expect

TABLES = """
CREATE TABLE rep (id integer PRIMARY KEY, name varchar(40), password_hash varchar(40));
CREATE TABLE customer (
    id integer PRIMARY KEY, first_name varchar(40) NOT NULL, last_name varchar(40),
    city varchar(40), code varchar(9) UNIQUE, born date, credit integer DEFAULT 5, rep_id integer,
    CONSTRAINT in_credit CHECK (credit >= 0),
    FOREIGN KEY (rep_id) REFERENCES rep (id) ON DELETE SET NULL);
CREATE INDEX by_city ON customer (city);
CREATE TABLE invoice (id integer PRIMARY KEY, customer_id integer NOT NULL,
    FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE);
CREATE TABLE track (id integer PRIMARY KEY, name varchar(40));
CREATE TABLE line (id integer PRIMARY KEY, n integer, invoice_id integer NOT NULL, track_id integer,
    FOREIGN KEY (invoice_id) REFERENCES invoice (id) ON DELETE CASCADE,
    FOREIGN KEY (track_id) REFERENCES track (id));
CREATE TABLE playlist (id integer PRIMARY KEY, name varchar(40));
CREATE TABLE entry (playlist_id integer, track_id integer, PRIMARY KEY (playlist_id, track_id),
    FOREIGN KEY (playlist_id) REFERENCES playlist (id),
    FOREIGN KEY (track_id) REFERENCES track (id));
"""
ROWS = f"""
INSERT INTO rep VALUES (1, 'AC/DC', 'hunter2'), (2, 'Jo', NULL), (3, 'Jo', NULL);
INSERT INTO customer VALUES (1, 'Frank', 'Harris', 'Água Boa', 'a', NULL, 1, 1),
    (2, '', 'Frank', 'Oslo', 'b', NULL, 1, 2);
INSERT INTO invoice VALUES (1, 1), (2, 1);
INSERT INTO track VALUES {",".join(f"({n}, 'Song {n:04}')" for n in range(1, 1202))};
INSERT INTO line VALUES (1, 1, 1, 1), (2, 1, 1, 1), (3, 1, 2, 2);
INSERT INTO playlist VALUES (1, 'All');
INSERT INTO entry SELECT 1, id FROM track WHERE id <= 1200;
"""


def new_database(request, tmp_path, script):
    if request.param == "mariadb":
        return request.getfixturevalue("new_mariadb")(script)
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        psql = [programs() / "psql", "-q", "-v", "ON_ERROR_STOP=1", url]
        subprocess.run(psql, input=script, text=True, check=True)
        return url
    with contextlib.closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(script)
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def shop(request, tmp_path, serve, page):
    url = new_database(request, tmp_path, TABLES + ROWS)
    modgen.build(url, tmp_path / "out")
    address = serve("--database", url, command=["modgen", "serve", tmp_path / "out"])
    engine = make_engine(parse_url(url))

    def sql(text):
        with engine.begin() as db:
            result = db.execute(sa.text(text))
            return [tuple(row) for row in result] if result.returns_rows else None

    def visit(path, key=None, tab=page):
        tab.goto(f"{address}/module/{path}" + (f"?pk=row[{key}]" if key else ""))
        return tab

    yield SimpleNamespace(sql=sql, visit=visit)
    engine.dispose()


def test_a_save_changes_only_what_the_person_changed(shop, page):
    def customer(number=1):
        return shop.sql(f"SELECT last_name, city, rep_id FROM customer WHERE id = {number}")[0]

    for city, lookup in (("Slow", lambda route: None), ("Failed", lambda route: route.abort())):
        page.route("**/relation-lookup*", lookup)
        save(shop.visit("customer/edit", 1), city=city)
        assert customer() == ("Harris", city, 1)
    page.unroute_all(behavior="ignoreErrors")
    save(shop.visit("playlist/edit", 1), name="Renamed")
    assert shop.sql("SELECT count(*) FROM entry") == [(1200,)]
    save(shop.visit("customer/edit", 2), city="Its blank name is no bar")
    assert customer(2)[1] == "Its blank name is no bar"
    save(shop.visit("rep/edit", 1), name="Other")
    assert shop.sql("SELECT name, password_hash FROM rep WHERE id = 1") == [("Other", "hunter2")]

    other_tab = shop.visit("customer/edit", 1, page.context.new_page())
    pick(shop.visit("customer/edit", 1), "rep", "Jo (3)")
    save(page, city="First")
    save(other_tab, last_name="Second", city="Second")
    expect(other_tab.locator("#city-error")).to_contain_text("changed this to “First”")
    assert customer() == ("Harris", "First", 3)
    save(other_tab)
    assert customer() == ("Second", "Second", 3)

    shop.visit("customer/edit", 1).locator(".select2-selection__clear").click()
    page.keyboard.press("Escape")
    save(page)
    assert customer()[2] is None


def test_errors_are_on_their_fields_and_values_are_stored_as_typed(shop, page):
    shop.visit("customer/create")
    for name, text, error in [
        ("born", "1700000000", "Write it as 2026-01-31"),
        ("code", "a", "Frank Harris (1) has this already"),
        ("credit", "-1", "in_credit"),
    ]:
        save(page, **{"first_name": "New", "born": "", "code": "", name: text})
        expect(page.locator(f"#{name}-error")).to_contain_text(error)
        expect(page.locator(".invalid-feedback")).to_have_count(1)
    save(page, born="20260131", credit="")
    [(born, credit)] = shop.sql("SELECT born, credit FROM customer WHERE first_name = 'New'")
    assert (str(born), credit) == ("2026-01-31", None)

    def found(text):
        return shop.visit(f"customer/list?q={text}").locator("tbody a[href*='/edit']").count()

    asked = ["frank harris", "ac/dc", "ÁGUA", "agua", "frank", "hunter2", "(.*", "%25"]
    assert [found(text) for text in asked] == [1, 1, 1, 1, 2, 0, 0, 0]
    for path in ("rep/list", "rep/detail", "rep/edit", "_api/rep/relation-lookup"):
        assert "hunter2" not in shop.visit(path, 1).content()
    assert "row[" not in shop.visit("rep/detail", 1).locator("body").inner_text()


def test_links_one_by_one_and_what_a_delete_takes(shop, page):
    shop.visit("playlist/detail", 1).get_by_role("link", name="Add or remove").click()
    expect(page.get_by_role("row")).to_have_count(25)
    page.get_by_role("link", name="Next").click()
    press(page, "Remove", page.get_by_role("row", name="Song 0026"))
    for _ in range(2):
        page.locator(".select2-selection").click()
        page.locator(".select2-search__field").fill("song 1201")
        page.locator(".select2-results__option", has_text="Song 1201").click()
        press(page, "Add")
    linked = {track for (track,) in shop.sql("SELECT track_id FROM entry")}
    assert linked == set(range(1, 1202)) - {26}

    card = page.locator("form.card")
    shop.visit("track/delete", 1)
    expect(card).to_contain_text("cannot be deleted while these refer to it Line: 2 rows")
    expect(page.get_by_role("button", name="Yes, delete")).to_have_count(0)
    shop.visit("rep/delete", 1)
    expect(card).to_contain_text("lose their reference to it Customer: 1 row")
    shop.visit("customer/delete", 1)
    expect(card.get_by_role("listitem")).to_have_text(
        ["Frank Harris (1)", "Line: 3 rows", "Invoice: 2 rows"]
    )
    shop.sql("INSERT INTO invoice VALUES (3, 1)")
    press(page, "Yes, delete")
    expect(card).to_contain_text("has changed since you looked")
    press(page, "Yes, delete")
    assert shop.sql("SELECT count(*) FROM invoice") == [(0,)]
    shop.visit("playlist/list").locator("tbody input[type=checkbox]").check()
    page.get_by_role("button", name="With selected").click()
    page.locator(".dropdown-item", has_text="Delete").click()
    expect(card).to_contain_text("Entry: 1,200 rows")
    press(page, "Yes, delete")
    assert shop.sql("SELECT count(*) FROM entry") == [(0,)]


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def empty_database(request, tmp_path):
    return new_database(request, tmp_path, "")


def test_new_tables_have_the_source_s_checks_and_indexes(empty_database, tmp_path, source):
    odd = """CREATE TABLE "Odd" ("A b" text CHECK ("A b" <> ':x 5% it''s \\'));
        CREATE INDEX long_text ON "Odd" ("A b");"""
    modgen.build(source(TABLES + odd), tmp_path / "out")
    create_app(tmp_path / "out", empty_database)
    engine = make_engine(parse_url(empty_database))
    assert "by_city" in [index["name"] for index in sa.inspect(engine).get_indexes("customer")]
    for table, row, name in [
        ("customer", {"id": 1, "first_name": "A", "credit": -1}, "in_credit"),
        ("Odd", {"A b": ":x 5% it's \\"}, "odd_a_b_check"),
    ]:
        with pytest.raises(sa.exc.DBAPIError, match=name), engine.begin() as db:
            db.execute(sa.table(table, *map(sa.column, row)).insert().values(row))
    engine.dispose()


def test_a_mistyped_file_is_not_created(tmp_path, source):
    modgen.build(source(TABLES), tmp_path / "out")
    with pytest.raises(Problem, match=r"There is no database at .*typo\.db"):
        create_app(tmp_path / "out", f"sqlite:///{tmp_path}/typo.db")
    assert not (tmp_path / "typo.db").exists()


def test_a_module_s_condition_cannot_be_other_sql(tmp_path, source):
    modgen.build(source(TABLES), tmp_path / "out")
    file = tmp_path / "out/module.json"
    file.write_text(file.read_text().replace(">= 0", ">= (SELECT 1)"))
    with pytest.raises(Problem, match="condition of in_credit"):
        create_app(tmp_path / "out", None)


def test_a_mysql_url_s_options(new_mariadb):
    url = new_mariadb(TABLES)
    assert modgen.resolve(f"{url}?ssl-mode=DISABLED")["tables"] == 7
    for option, message in [
        ("ssl-mode=REQUIRED", "cannot be used.*SSL"),
        ("ssl-mode=yes", "no ssl-mode 'YES'"),
        ("useSSL=true", "no option 'useSSL'"),
    ]:
        with pytest.raises(Problem, match=message):
            modgen.resolve(f"{url}?{option}")
