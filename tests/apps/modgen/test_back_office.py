"""A day's work in a served module."""

import csv
import io
import shutil
from types import SimpleNamespace

import httpx2
import pytest
import sqlalchemy as sa

from eitherway.apps import modgen
from eitherway.apps.modgen._database import make_engine, parse_url
from tests.apps.modgen.browsing import pick, press, save
from tests.apps.modgen.test_serving import ROWS, TABLES, new_database
from tests.support.pages import BROWSERS
from tests.support.processes import eitherway
from tests.support.server import closed_port
from tests.support.serving import serving

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "sixteen-letters-or-more"


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request, tmp_path):
    url = new_database(request, tmp_path, TABLES + ROWS)
    modgen.build(url, tmp_path / "out")
    engine = make_engine(parse_url(url))

    def sql(text):
        with engine.begin() as db:
            result = db.execute(sa.text(text))
            return [tuple(row) for row in result] if result.returns_rows else None

    def served(*options):
        return serving("modgen", "serve", tmp_path / "out", "--database", url, *options)

    yield SimpleNamespace(sql=sql, served=served)
    engine.dispose()


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")


@pytest.fixture
def caching_page(browser):
    """With the back/forward cache, which Playwright turns off."""
    with browser.browser_type.launch(
        executable_path=next(filter(None, map(shutil.which, BROWSERS))),
        ignore_default_args=["--disable-back-forward-cache"],
        args=["--enable-features=BackForwardCache,CacheControlNoStoreEnterBackForwardCache"],
    ) as caching:
        yield caching.new_page()


def test_an_invoice_is_entered_corrected_through_back_and_found(shop, caching_page, page):
    clerk = caching_page
    with shop.served("--token", TOKEN) as url:
        sign_in(clerk, f"{url}/module/invoice/create")
        pick(clerk, "customer", "Frank Harris")
        press(clerk, "Save")
        clerk.goto(f"{url}/module/invoice/detail?pk=row[3]")
        clerk.get_by_role("link", name="Add Line").click()
        pick(clerk, "track", "Song 0007")
        clerk.locator("[name=n]").fill("1")
        with clerk.expect_navigation():
            clerk.keyboard.press("Enter")
        lines = clerk.get_by_role("region", name="Line")
        expect(lines).to_contain_text("Song 0007")
        lines.get_by_role("link", name="Edit").click()
        save(clerk, n="9")
        clerk.evaluate("history.back()")
        expect(clerk.locator("[name=n]")).to_have_value("9")
        clerk.wait_for_load_state()
        save(clerk, n="1")
        assert shop.sql("SELECT n, track_id FROM line WHERE invoice_id = 3") == [(1, 7)]

        sign_in(page, f"{url}/module/line/list")
        for table in ("line", "invoice"):
            page.goto(f"{url}/module/{table}/list?q=Invoice 3")
            expect(page.locator("tbody tr[data-sa-pk]")).to_have_count(1)


def test_no_save_is_claimed_that_was_not_made_and_no_form_is_lost(shop, page):
    port = closed_port().rpartition(":")[2].partition("/")[0]
    with shop.served("--token", TOKEN, "--port", port) as url:
        sign_in(page, f"{url}/module/line/edit?pk=row[1]")
        press(page, "Save")
        expect(page.get_by_text("nothing was saved")).to_be_visible()
        page.goto(f"{url}/module/line/edit?pk=row[1]")
        shop.sql("UPDATE line SET n = 5 WHERE id = 1")
        page.locator("[name=n]").fill("")
        save(page, n="1")
        expect(page.locator("#n-error")).to_contain_text("changed this to “5”")
        save(page, n="x")
        expect(page.locator("#n-error")).to_contain_text("Write a whole number")
        page.locator("[name=n]").fill("42")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("does not answer")).to_be_visible()
    with shop.served("--token", TOKEN, "--port", port):
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("You are signed out")).to_be_visible()
        sign_in(page.context.new_page(), url)
        shop.sql("DELETE FROM line WHERE id = 1")
        press(page, "Save")
        expect(page.get_by_text("deleted this row while you were editing")).to_be_visible()
        press(page, "Save")
        assert shop.sql("SELECT invoice_id, track_id FROM line WHERE n = 42") == [(1, 1)]

        page.goto(f"{url}/module/rep/edit?pk=row[1]")
        save(page, password_hash="letmein")
        expect(page.locator("#password_hash-error")).to_contain_text("holds a hash")
        page.once("dialog", lambda warning: warning.dismiss())
        with page.expect_event("dialog"):
            page.get_by_role("link", name="Cancel").click(no_wait_after=True)
        assert shop.sql("SELECT password_hash FROM rep WHERE id = 1") == [("hunter2",)]


def test_rows_lead_to_their_rows(shop, page):
    shop.sql(
        "UPDATE customer SET born = '2001-02-03', last_name = '=1+1', city = '0171' WHERE id = 1"
    )
    shop.sql("INSERT INTO line SELECT id + 10, id, 2, id FROM track WHERE id BETWEEN 3 AND 22")
    with shop.served() as url:
        page.goto(f"{url}/module/invoice/detail?pk=row[2]")
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("region", name="Line").get_by_role("row")).to_have_count(1 + 6)
        page.goto(f"{url}/module/track/delete?pk=row[2]")
        page.get_by_role("link", name="Line 3").click()
        expect(page.get_by_role("heading", name="Line 3")).to_be_visible()

        page.goto(f"{url}/module/playlist/create")
        for song in ("Song 0001", "Song 0002"):
            pick(page, "entry__track", song)
        save(page, name="Two")
        assert sorted(shop.sql("SELECT track_id FROM entry WHERE playlist_id = 2")) == [(1,), (2,)]

        page.goto(f"{url}/module/customer/list")
        pick(page, "by__rep", "AC/DC")
        page.get_by_label("Born to").fill("2001-02-03")
        press(page, "Filter")
        expect(page.locator("tbody tr[data-sa-pk]")).to_have_count(1)
        export = page.get_by_role("link", name="Export CSV").get_attribute("href")
        (row,) = csv.DictReader(io.StringIO(httpx2.get(url + export).content.decode("utf-8-sig")))
        assert (row["Last name"], row["City"], row["Rep"]) == ("'=1+1", "'0171", "AC/DC")
        page.goto(f"{url}/module/customer/list?from__born=2001-02-04")
        expect(page.locator("tbody tr[data-sa-pk]")).to_have_count(0)


def test_read_only_changes_nothing(shop, page):
    with shop.served("--read-only") as url:
        for path in ("list", "detail?pk=row[1]"):
            page.goto(f"{url}/module/invoice/{path}")
            expect(
                page.locator("[href*='/edit'], [href*='/create'], [href*='/delete']")
            ).to_have_count(0)
        for path in ("create", "edit", "delete", "links"):
            sent = httpx2.post(f"{url}/module/playlist/{path}?pk=row[1]", headers={"Origin": url})
            assert sent.status_code == 403


def test_another_host_needs_a_token(tmp_path):
    refused = eitherway("modgen", "serve", tmp_path, "--host", "0.0.0.0")
    assert (refused.returncode, "Set EITHERWAY_MODULE_TOKEN" in refused.stderr) == (2, True)
