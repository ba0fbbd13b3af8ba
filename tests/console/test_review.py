"""The Review page in Chromium."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field

import eitherway as ew
from tests.support.decisions import records, router

expect = pytest.importorskip("playwright.sync_api").expect

TOKEN = "sixteen-characters"


class Triage(BaseModel):
    queue: Literal["billing", "technical"]
    hours: int = Field(gt=0)
    words: list[str] = []
    note: str | None = None


def log_calls(count, decide=None, served="technical"):
    decide = decide or router()
    with ew.testing.force_answer(served):
        for number in range(count):
            decide(f"Ticket number {number}")
    assert ew.flush()


def answering(kind):
    def route(text: str):
        return ew.unsure(None)

    route.__annotations__["return"] = kind | None
    return ew.decision(prompt="Decide.", mode="llm")(route)


def labels():
    return {r["input"]["text"]: r["label"] for r in records() if r["labelled_at"]}


def on_screen(page):
    expect(page.locator("#call")).to_be_visible()
    return page.locator("#arguments dd").inner_text()


def press(page, *keys):
    """Press keys on the call that is shown, and give its text."""
    text = on_screen(page)
    for key in keys:
        page.keyboard.press(key)
    return text


def saved_labels(page):
    expect(page.locator("#saving")).to_have_text("All saved")
    return labels()


def test_keys_confirm_pick_find_skip_and_undo(page, store, serve):
    log_calls(6)
    page.goto(f"{serve()}/review")
    confirmed = press(page, "Enter")
    first_suggestion = page.get_by_role("option").nth(1).locator("span").inner_text()
    picked, found = press(page, "1"), press(page, *"ill", "Enter")
    skipped, undone = press(page, "ArrowRight"), press(page, "Enter", "ArrowLeft")
    assert on_screen(page) == undone
    assert press(page, *"zzz", "Enter", "Escape") == on_screen(page)
    expected = {confirmed: "technical", picked: first_suggestion, found: "billing"}
    assert saved_labels(page) == expected
    page.reload()
    assert skipped not in {press(page, "Enter"), press(page, "Enter")}
    expect(page.get_by_text("No call is left")).to_be_visible()
    expect(page.locator("#progress")).to_contain_text("after 5 labels")


def test_steps_outlast_a_dropped_connection_and_a_reload_in_order(page, serve):
    log_calls(4)
    page.goto(f"{serve()}/review")
    page.route("**/steps", lambda route: route.abort())
    changed = press(page, "Enter", "ArrowLeft", *"oth", "Enter")
    kept = press(page, "Enter")
    expect(page.locator("#saving")).to_contain_text("No connection. 4 to save")
    page.reload()
    assert (last := press(page, "Enter")) not in (changed, kept)
    assert labels() == {}
    page.unroute("**/steps")
    assert saved_labels(page) == {changed: "other", kept: "technical", last: "technical"}


def test_two_reviewers_share_every_call_and_none_twice(page, serve):
    log_calls(60)
    url, other = f"{serve()}/review", page.context.new_page()
    page.goto(url)
    other.goto(url)
    seen = [press(tab, "Enter") for tab in (page, other) for _ in range(25)]
    assert len(set(seen)) == len(saved_labels(other)) == 50


def test_a_label_outlasts_the_removal_of_a_saved_one_in_the_same_instant(page, serve):
    log_calls(4)
    page.goto(f"{serve()}/review")
    on_screen(page)
    # Tabs share the storage with no lock, so another can write just before this one does.
    page.evaluate("""() => {
      const remove = Storage.prototype.removeItem;
      Storage.prototype.removeItem = function (key) {
        Storage.prototype.removeItem = remove;
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
        remove.call(this, key);
      };
    }""")
    press(page, "Enter")
    expect(page.locator("#tally")).to_contain_text("2 labelled")
    assert len(saved_labels(page)) == 2


def test_steps_are_saved_in_order_where_the_storage_is_full(page, serve):
    log_calls(3)
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('Full'); }")
    page.goto(f"{serve()}/review")
    changed, kept = press(page, "Enter", "ArrowLeft", *"oth", "Enter"), press(page, "Enter")
    assert saved_labels(page) == {changed: "other", kept: "technical"}


def test_a_structured_answer_has_a_form_and_a_refused_one_comes_back(page, serve):
    log_calls(1, answering(Triage), Triage(queue="billing", hours=4, words=["a", "b"]))
    page.goto(f"{serve()}/review")
    text = press(page, "e", "t", "Tab", "0", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert on_screen(page) == text
    page.get_by_label("hours").fill("2")
    page.get_by_label("Remove from words").first.click()
    page.get_by_label("note is None").uncheck()
    page.get_by_label("note", exact=True).fill("Call back")
    page.keyboard.press("Enter")
    expect(page.locator("#call")).to_be_hidden()
    corrected = {"queue": "technical", "hours": 2, "words": ["b"], "note": "Call back"}
    assert saved_labels(page) == {text: corrected}
    page.keyboard.press("ArrowLeft")
    press(page, "Enter")
    served = {"queue": "billing", "hours": 4, "words": ["a", "b"], "note": None}
    assert saved_labels(page) == {text: served}


@pytest.mark.parametrize(
    ("kind", "served", "keys", "label"),
    [
        (Literal[1, 2, 3], 3, ["2"], 2),
        (int, 3, [*"12", "Enter"], 12),
        (str, "old", [*"new", "Enter"], "new"),
    ],
)
def test_a_number_or_free_text_is_typed_as_it_is(page, serve, kind, served, keys, label):
    log_calls(1, answering(kind), served)
    page.goto(f"{serve()}/review")
    text = press(page, *keys)
    assert saved_labels(page) == {text: label}


def test_logged_text_stays_text(page, serve, markup):
    @ew.decision(prompt="Say it.", name=markup, mode="llm")
    def hostile(**given: str) -> str:
        return markup

    with ew.testing.force_answer(markup):
        hostile(**{markup: f"{markup}\ud83d"})
    assert ew.flush()
    page.goto(f"{serve()}/review")
    expect(page.locator("#arguments")).to_contain_text(markup)
    page.keyboard.type("other")
    page.keyboard.press("Enter")
    expect(page.locator(".confusions")).to_contain_text(markup)
    assert page.evaluate("window.ran") is None


def test_a_label_waits_for_a_sign_in_and_other_sites_cannot_send_one(page, serve):
    def sign_in():
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")

    log_calls(2)
    url = serve("--token", TOKEN)
    page.goto(f"{url}/review")
    sign_in()
    on_screen(page)
    step = {"decision": "route", "id": records()[0]["id"], "action": "label", "answer": '"other"'}
    forged = page.request.post(f"{url}/review/steps", data=step, headers={"Origin": "null"})
    assert forged.status == 403
    page.context.clear_cookies()
    text = press(page, "Enter")
    expect(page.locator("#saving")).to_contain_text("Signed out. 1 to save")
    assert labels() == {}
    page.get_by_role("link", name="Sign in").click()
    sign_in()
    other = press(page, "Enter")
    assert saved_labels(page) == {text: "technical", other: "technical"}
