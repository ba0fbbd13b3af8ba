"""Google's renderer, ours, and the playground."""

import json
import re

import pytest

from eitherway.apps import compose
from eitherway.apps.compose import _issues
from eitherway.apps.compose._corpus.library import shipped_entries
from eitherway.apps.compose._specs.builders import BUILDERS
from tests.support.a2ui import host_script
from tests.support.compose import assembly, built, edit, located
from tests.support.server import Says

expect = pytest.importorskip("playwright.sync_api").expect

COMPOSITIONS = [entry for entry in shipped_entries().values() if entry.plan]
MARKDOWN = "![x](http://other.test/x.png) **[y](http://other.test)** `z` &amp; <b>"


@pytest.fixture
def official(page):
    """Gives messages to Google's renderer, which must not complain of any."""
    complaints = []
    page.on("console", lambda m: m.type in ("warning", "error") and complaints.append(m.text))
    page.add_script_tag(content=host_script("a2ui_host.js"))
    yield lambda messages: page.evaluate("receive", messages)
    assert complaints == []


def words_of(messages):
    """Every literal label, and every text but the bound ones."""
    drawn = messages[-1]["updateComponents"]["components"]
    said = (one.get("text") or one.get("label") for one in drawn)
    return [re.sub(r"\\(.)", r"\1", words) for words in said if isinstance(words, str)]


def test_every_composition_draws_in_both_renderers(page, official):
    ours = page.context.new_page()
    ours.set_viewport_size({"width": 360, "height": 740})
    for entry in COMPOSITIONS:
        result = compose.generate(entry.id.replace("-", " "))
        assert result["match"] == entry.id
        official(result["messages"])
        ours.set_content(compose.render_html(result["messages"]))
        every_word = "".join(f"(?=.*{re.escape(words)})" for words in words_of(result["messages"]))
        for drawn in (page.locator("a2ui-surface"), ours.locator("main")):
            expect(drawn).to_have_text(re.compile(f"^{every_word}", re.S))
        for part in ("input, textarea", "button:not(.chip)"):
            expect(page.locator(part)).to_have_count(
                ours.locator(f":is({part}):not(.chips *)").count()
            )
        assert ours.evaluate("document.documentElement.scrollWidth") == 360, entry.id


def test_every_built_chunk_draws_in_both_renderers(page, official):
    page.context.route("**/song.mp3", lambda route: route.fulfill(status=204))
    song = {"label": "Song", "type": "audio", "value": "http://127.0.0.1:8/song.mp3"}
    ours = page.context.new_page()
    ours.set_viewport_size({"width": 360, "height": 740})
    for chunk in BUILDERS:
        fields = ["Queen", "Due date", "Status", song if chunk == "player" else "Notes"]
        plan = built(chunk, title="Hives", fields=fields)
        messages = compose.generate("Mine", plan=plan)["messages"]
        official(messages)
        ours.set_content(compose.render_html(messages))
        if chunk == "dialog":
            page.get_by_role("button", name="Hives").click()
        for drawn in (page, ours):
            expect(drawn.get_by_text("Due date").first).to_be_visible()
        assert ours.evaluate("document.documentElement.scrollWidth") == 360, chunk


def test_a_field_s_edit_in_google_s_renderer_keeps_what_was_typed(page, official):
    first = compose.generate("Mine", plan=built("form", fields=["Age", "Name", "Phone"]))
    official(first["messages"])
    page.locator("input").nth(2).fill("555")
    for intent in ("remove age", "rename phone to Mobile", "add a city field"):
        official(compose.refine(first["state_id"], intent)["messages"])
    page.get_by_role("button", name="Submit").click()
    assert page.evaluate("actions[0].context") == {"name": "", "phone": "555", "city": ""}


def test_a_refinement_in_google_s_renderer_keeps_what_was_typed(page, official, server):
    first = compose.generate("login")
    official(first["messages"])
    page.locator("input").first.fill("me@example.com")
    change = edit("rebind", chunk="notice", instead_of="social-sign-in", text=MARKDOWN)
    server.replies(located("main"), change)
    official(compose.refine(first["state_id"], "Swap the buttons for a notice")["messages"])
    expect(page.get_by_text(MARKDOWN)).to_be_visible()
    expect(page.get_by_role("button", name="Google")).to_have_count(0)
    expect(page.locator("img, a, strong")).to_have_count(0)
    page.get_by_role("button", name="Sign in").click()
    assert page.evaluate("actions[0].context.email") == "me@example.com"


@pytest.fixture
def press(page):
    def press(button):
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()

    return press


@pytest.fixture
def send(page, press):
    def send(field, words, button):
        page.get_by_label(field).fill(words)
        press(button)

    return send


def test_the_playground_with_no_model(page, serve, send, press):
    page.goto(f"{serve()}/apps/compose/")
    preview = page.frame_locator("#preview")
    expect(page.locator(".tile")).to_have_count(len(COMPOSITIONS) + len(BUILDERS))
    press("Checkout")
    expect(preview.get_by_role("heading", name="Checkout")).to_be_visible()
    send("What is the UI for?", "a contact page", "Compose")
    press("Not this: build it instead")
    expect(preview.get_by_role("note")).to_contain_text("A draft")

    intent = "a hive form with queen, frames and mood"
    send("What is the UI for?", intent, "Compose")
    send("Change something", "remove frames", "Refine")
    send("Change something", "remove mood", "Refine")
    page.go_back()
    send("Change something", "add a site field", "Refine")
    expect(preview.locator("label.field")).to_have_text(["Queen", "Mood", "Site"])
    send("Change something", "make it cosier", "Refine")
    expect(page.get_by_label("Change something")).to_have_value("make it cosier")
    press("Undo")
    expect(preview.locator("label.field")).to_have_text(["Queen", "Mood"])
    press("Keep this screen")
    press("Compose")
    expect(page.locator(".badge")).to_have_text("composition-match")
    expect(preview.locator("label.field")).to_have_text(["Queen", "Mood"])
    page.get_by_role("link", name="Gallery", exact=True).click()
    expect(page.get_by_role("button", name=intent)).to_be_visible()


def test_a_designer_edits_a_stock_screen_by_pointing_and_keeps_two(page, serve, press, send):
    def save(label, button="Save"):
        page.locator("#editor details[open] > form [name=to]").last.fill(label)
        press(button)

    page.goto(f"{serve()}/apps/compose/")
    assert "zettel" not in page.inner_text("body")
    preview = page.frame_locator("#preview")
    for name in ("Press", "Sales"):
        press("Contact")
        preview.locator("label.field", has_text="Subject").click(position={"x": 5, "y": 5})
        page.locator("#editor details[open] select").select_option("Choose one")
        save(f"{name} topic")
        expect(preview.get_by_role("group", name=f"{name} topic")).to_be_visible()
        preview.get_by_role("button", name="Send message").click()
        save("Go")
        preview.locator("label.field", has_text="Message").click(position={"x": 5, "y": 5})
        press("Up")
        press("Remove")
        press("Undo")
        expect(preview.locator("label.field, legend, button")).to_have_text(
            ["Name", "Email", "Message", f"{name} topic", "Go"]
        )
        send("Call it", name, "Keep this screen")
        page.get_by_role("link", name="Gallery", exact=True).click()
    page.locator(".tile", has_text="Press").get_by_text("Rename or delete").click()
    press("Delete for good")
    page.get_by_text("Rename or delete").click()
    send("Name", "Leads", "Rename")
    press("Leads")
    expect(preview.get_by_role("group", name="Sales topic")).to_be_visible()
    assert compose.generate("contact")["match"] == "contact"


def test_on_a_phone_no_cell_of_a_table_covers_another(page):
    fields = ["Email", "Description", "Address", "Website", "Status", "Price", "Customer"]
    page.set_viewport_size({"width": 360, "height": 740})
    for chunk in ("table", "list"):
        messages = compose.generate("Mine", plan=built(chunk, fields=fields))["messages"]
        page.set_content(compose.render_html(messages))
        spills = """texts => texts.filter(one => one.scrollWidth > one.clientWidth + 1
            || one.offsetWidth > one.parentElement.offsetWidth + 1).length"""
        assert page.locator(".text").evaluate_all(spills) == 0


def test_the_playground(page, server, serve, markup, send):
    server.replies(
        *[assembly("navigation", MARKDOWN, title=markup)] * 2,  # A title is no part.
        *(located("main"), edit("append", "main", "pagination"), Says(markup)),
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{serve()}/apps/compose/")
    label, preview = page.locator(".badge"), page.frame_locator("#preview")
    send("What is the UI for?", "a pricing page", "Compose")
    expect(label).to_have_text("composition-match")
    expect(preview.get_by_role("button", name="Choose plan")).to_have_count(3)
    send("What is the UI for?", f"a recipe page with `{markup}`", "Compose")
    expect(preview.get_by_role("heading", level=4)).to_have_text(markup)
    expect(preview.get_by_role("button")).to_have_text(MARKDOWN)
    send("Change something", markup, "Refine")
    expect(label).to_have_text("chunk-iterated")
    send("Change something", "Break", "Refine")
    page.reload()
    expect(label).to_have_text("chunk-failed")
    expect(preview.get_by_text("Page 1 of 12")).to_be_visible()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert compose.validate(json.loads(page.evaluate("navigator.clipboard.readText()"))) == []
    send("Something wrong", markup, "Report")
    assert [one["reporter"] for one in _issues.read_all()[0]] == ["user", "auto"]
    assert (page.evaluate("window.ran"), len(server.requests)) == (None, 6)
