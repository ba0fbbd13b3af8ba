"""A served module, and the Module page."""

import contextlib
import gzip
import sqlite3
import subprocess
import zipfile

import pytest

from eitherway.apps import modgen
from tests.apps.modgen.browsing import edit, pick, save
from tests.support.decisions import summaries
from tests.support.postgres import programs
from tests.support.processes import eventually
from tests.support.tiers import repeat

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize("database", [repeat("its own"), "an existing PostgreSQL"])
def test_a_served_module(request, page, serve, tmp_path, odd_names, markup, database):
    options = []
    if database != "its own":
        options = ["--database", request.getfixturevalue("postgres").new_database()]
        subprocess.run([programs() / "psql", "-q", "-f", odd_names, options[1]], check=True)
    modgen.build(odd_names, tmp_path / "out")
    url = serve(*options, command=["modgen", "serve", tmp_path / "out"]) + "/module"

    page.goto(f"{url}/class_/create")
    save(page, from_=markup, groe="heavy")
    expect(page.get_by_text("Write a number, such as 12.50")).to_be_visible()
    save(page, groe="2.5")
    page.goto(f"{url}/class_/create")
    pick(page, "parent", "onerror")
    save(page, from_="Second", metadata_='{"a": 1}')
    edit(page, "Second")
    expect(page.locator("select[name=parent] + .select2")).to_contain_text(markup)
    save(page, from_="Renamed")
    expect(page.get_by_role("row", name="Renamed")).to_contain_text(markup)

    page.goto(f"{url}/order/create")
    pick(page, "class_", "Renamed")
    save(page, region="a/", no="7")
    page.goto(f"{url}/order_line/create")
    pick(page, "order", "a/")
    save(page, line="1", qty="3")
    edit(page, "a/")
    save(page, qty="44")
    expect(page.get_by_role("row", name="a/")).to_contain_text("44")

    page.goto(f"{url}/loose/create")
    save(page, words="Keyless")
    edit(page, "Keyless")
    save(page, words="Still keyless")
    page.goto(f"{url}/loose/list?q=still")
    page.get_by_role("row", name="Still keyless").get_by_label("Delete").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Yes, delete").click()
    expect(page.get_by_text("successfully deleted")).to_be_visible()
    expect(page.get_by_role("row", name="Still keyless")).to_have_count(0)
    assert page.evaluate("window.ran") is None
    refused = page.request.post(f"{url}/loose/create", headers={"Sec-Fetch-Site": "cross-site"})
    assert refused.status == 403


def test_an_edit_leaves_the_other_columns_as_they_were(page, serve, tmp_path):
    row = (1, "Old", "1 High St\nLondon", "\na\r\nb", "yesterday", None, b"\0" * 300)
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.execute(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, name varchar(9), address varchar(99), "
            "notes text, seen datetime, ok boolean, photo blob)"
        )
        db.execute("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        db.commit()
        modgen.build(tmp_path / "old.db", tmp_path / "out")
        url = f"sqlite:///{tmp_path}/old.db"
        page.goto(serve("--database", url, command=["modgen", "serve", tmp_path / "out"]))
        edit(page, "Old")
        save(page, name="New")
        assert db.execute("SELECT * FROM t").fetchall() == [(1, "New", *row[2:])]


def test_the_module_page(page, serve, odd_names, markup):
    def toggle(mode):
        with page.expect_navigation():
            page.get_by_role("button", name=mode, exact=True).click()
        return summaries()[0].overridden

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{serve()}/apps/modgen/")
    page.get_by_label("A PostgreSQL").fill(markup)
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("alert")).to_contain_text("has no tables")
    page.get_by_label("Or a file").set_input_files(odd_names)
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_label("Mode")).to_contain_text("AUTO: It has 9 entities and no complex")
    page.wait_for_load_state()  # The text can be there before the stylesheets are.
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    eventually(summaries)
    assert [toggle(mode) for mode in ("visual", "code", "auto", "code")] == [0, 1, 0, 1]
    expect(page.get_by_role("status")).to_contain_text("Recorded: you chose code")
    expect(page.locator(".entities rect")).to_have_count(10)
    expect(page.locator(".entities path")).to_have_count(8)
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    with other_tab.expect_navigation():
        other_tab.get_by_role("button", name="visual").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "odd_names-code/app/main.py" in archive.namelist()
    page.goto(page.url.rpartition("/")[0] + "/forgotten/download?mode=code")
    expect(page.get_by_role("alert")).to_contain_text("That schema has expired")


@pytest.mark.parametrize("kind", ["sql.gz", "zip"])
def test_a_compressed_upload(serve, page, tmp_path, kind):
    file, text = tmp_path / f"beds.{kind}", b"CREATE TABLE bed (id int PRIMARY KEY);"
    file.write_bytes(gzip.compress(text))
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("db/1_beds.up.sql", text)
            archive.writestr("db/1_beds.down.sql", "DROP TABLE bed;")
    page.goto(f"{serve()}/apps/modgen/")
    page.get_by_label("Or a file").set_input_files(file)
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("rowheader")).to_have_text("bed")


def test_an_upload_that_is_not_unicode_gets_a_warning_and_a_choice(serve, page, tmp_path):
    def upload(encoding):
        page.get_by_label("Or a file").set_input_files(file)
        page.get_by_label("encoding").fill(encoding)
        page.get_by_role("button", name="Analyse").click()

    (file := tmp_path / "dump.sql").write_text("CREATE TABLE заказ (id int PRIMARY KEY);", "cp1251")
    page.goto(f"{serve()}/apps/modgen/")
    upload("")
    expect(page.get_by_role("alert")).to_contain_text("read as Windows-1252")
    page.get_by_role("link", name="Upload it again").click()
    upload("cp1251")
    expect(page.get_by_role("rowheader")).to_have_text("заказ")
    expect(page.get_by_role("alert")).to_have_count(0)
