"""The coach in Chromium, on a phone."""

import re

import pytest

from eitherway import plugin
from eitherway.apps import coach
from eitherway.apps.coach._programme_file import programme_file
from eitherway.apps.coach._workout_decision import todays_workout
from tests.support.coach import adjustment, choice, done, strong_file
from tests.support.decisions import records
from tests.support.embedded import downloaded
from tests.support.processes import eventually
from tests.support.server import answer, error

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page


def press(page, name):
    with page.expect_navigation(timeout=120_000):
        page.get_by_role("button", name=name, exact=True).click(no_wait_after=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def tab(page, name):
    with page.expect_navigation():
        page.get_by_label("Coach").get_by_role("link", name=name).click()


def new_lifter(page, url, name="Lifter", **maxes):
    page.goto(f"{url}/apps/coach/lifters")
    page.get_by_label("Name").fill(name)
    press(page, "Add a lifter")
    for lift, weight in maxes.items():
        page.get_by_label(lift.capitalize()).fill(str(weight))
    press(page, "Save")


def check_in(page, note="", **soreness):
    tab(page, "Today")
    page.get_by_role("radio", name="Squat").check()
    for muscle, level in soreness.items():
        page.get_by_role("slider", name=muscle).fill(str(level))
    page.get_by_label("Note").fill(note)
    press(page, "Plan my workout")


def tick(page, row, **values):
    form = page.get_by_role("form", name=row, exact=True)
    for name, value in values.items():
        form.get_by_label(name).fill(str(value))
    pressed = form.get_by_role("button").get_attribute("aria-pressed")
    form.get_by_role("button").click()
    expect(form.get_by_role("button")).not_to_have_attribute("aria-pressed", pressed)
    page.wait_for_load_state()


def test_use_formula_swaps_the_workout_and_keeps_what_was_logged(
    store, server, serve, phone, markup
):
    server.replies(answer(adjustment(0.85, 1, rationale=[markup])))
    new_lifter(phone, serve(), markup[:60], squat=140)
    tab(phone, "Settings")
    phone.get_by_label("Hybrid").check()
    press(phone, "Save")
    assert plugin.stored_mode(todays_workout) == "hybrid"
    check_in(phone, note=markup)
    card = phone.get_by_role("region", name="The formula and the AI differ")
    for words in ("Formula: 2 × 112.5 kg", "AI: 3 × 95 kg", markup, "Using AI suggestion"):
        expect(card).to_contain_text(words)
    expect(phone.get_by_role("form", name="Squat set 2", exact=True)).to_contain_text(
        "25 + 10 + 2.5 a side"
    )
    phone.get_by_role("form", name="Squat set 3", exact=True).get_by_label("Reps").fill("4")
    tick(phone, "Squat set 1", RPE=7)
    tick(phone, "Squat set 3")
    press(phone, "Use formula")
    phone.reload()
    expect(card).to_contain_text("Using formula")
    expect(card.get_by_role("button")).to_have_count(0)
    expect(phone.get_by_label("Rationale")).to_contain_text("formula_override")
    weights = phone.get_by_role("region", name="Squat", exact=True).get_by_label("Weight")
    assert [field.input_value() for field in weights.all()] == ["95", "112.5", "95"]
    assert [(row["reps"], row["rpe"]) for row in coach.export_sets()] == [(5, 7), (4, None)]
    (record,) = eventually(records)
    assert record["override"]["value"] == record["rule_value"]
    assert phone.evaluate("window.ran") is None


def test_the_card_and_its_button_with_the_embedded_model(serve, phone, monkeypatch):
    monkeypatch.setenv("EITHERWAY_MODEL", f"local:{downloaded()}")
    programme_file().write_text("deadline = 110")  # A slow machine must not fail the test.
    plugin.store_mode(todays_workout, "hybrid")
    new_lifter(phone, serve(), squat=140)
    for soreness in (6, 9, 1):  # The formula gives each other sets, so one of them must differ.
        check_in(phone, note="My knee aches a little.", Quads=soreness)
        if phone.get_by_text("Using AI suggestion").count():
            break
    expect(phone.get_by_text("Using AI suggestion")).to_be_visible()
    press(phone, "Use formula")
    expect(phone.get_by_label("Rationale")).to_contain_text("formula_override")


def test_ticked_sets_feed_the_next_plan_of_that_lifter_alone(serve, phone):
    url = serve()
    new_lifter(phone, url, "First", squat=140)
    for _ in range(2):
        check_in(phone)
        tick(phone, "Squat set 1", RPE=9.5)
    tick(phone, "Squat set 2", RPE=5)
    tick(phone, "Squat set 2")  # Takes it back.
    check_in(phone)
    expect(phone.get_by_label("Rationale")).to_contain_text("2 × 5 at 110 kg")
    first_s_workout = phone.url

    new_lifter(phone, url, "Second", squat=140)
    phone.get_by_label("Unit").select_option("lb")
    press(phone, "Save")
    expect(phone.get_by_label("Squat")).to_have_value("308.65")
    phone.get_by_label("Plates").fill("45 heavy")
    press(phone, "Save")
    expect(phone.get_by_role("alert")).to_contain_text("'heavy' is not a plate")
    expect(phone.get_by_label("Plates")).to_have_value("45 heavy")
    check_in(phone)
    expect(phone.get_by_label("Rationale")).to_contain_text("2 × 5 at 245 lb")
    assert phone.goto(first_s_workout.replace("/coach/1/", "/coach/2/")).status == 404


def test_an_upload_is_previewed_then_charted(serve, phone, tmp_path, home):
    history = done(9, reps=6) + done(2, "Bench Press", 80, 1) + done(2, "<b>Curl", reps=877777)
    new_lifter(phone, serve())
    check_in(phone, note="Kept")
    expect(phone.get_by_role("alert")).to_contain_text("There is no squat max")
    expect(phone.get_by_label("Note")).to_have_value("Kept")
    tab(phone, "Import")
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    phone.get_by_label("A CSV export").set_input_files(tmp_path / "other.csv")
    press(phone, "Preview")
    expect(phone.get_by_role("alert")).to_contain_text("lacks the columns Date, Exercise")
    phone.get_by_label("A CSV export").set_input_files(strong_file(tmp_path, history))
    press(phone, "Preview")
    press(phone, "kg and km")
    expect(phone.locator(".figures b")).to_have_text(["2", "0", "1"])
    expect(phone.get_by_text("Line 4: 877777 reps")).to_be_visible()
    assert list(coach.export_sets()) == []
    press(phone, "Import")
    expect(phone.get_by_role("status")).to_contain_text("Imported 2 sets")
    assert list((home / "coach/uploads").iterdir()) == []
    tab(phone, "Maxes")
    expect(phone.locator(".figures b")).to_have_text([re.compile("120"), re.compile("80")])
    expect(phone.locator(".scatterlayer .trace")).to_have_count(2)


def test_an_upload_that_is_not_unicode_can_be_read_again(serve, phone, tmp_path):
    (file := tmp_path / "log.csv").write_text(
        "Date,Exercise,kg,Reps\n2026-01-05,Жим,60,5", "cp1251"
    )
    new_lifter(phone, serve())
    tab(phone, "Import")
    phone.get_by_label("A CSV export").set_input_files(file)
    press(phone, "Preview")
    expect(phone.get_by_role("alert")).to_contain_text("read as Windows-1252")
    phone.get_by_label("Encoding").fill("cp1251")
    press(phone, "Read again")
    expect(phone.get_by_role("alert")).to_have_count(0)
    press(phone, "Import")
    assert [row["exercise"] for row in coach.export_sets()] == ["Жим"]


def test_the_weeks_page(server, serve, phone, tmp_path, markup):
    server.replies(answer(choice()), error(401, markup), answer(choice(greeting="Well done.")))
    run = done(0, "Running", 0, 0, metres=5000, seconds=1500)
    history = done(21, markup[:40], 20, 6) + done(7, markup[:40], 22) + done(0) + run
    coach.import_log(strong_file(tmp_path, history), unit="kg")
    phone.goto(f"{serve()}/apps/coach/")
    tab(phone, "Weeks")
    reasons = ["active_week", "inactive_week", "no_data", "first_week"]
    expect(phone.locator("article .badge")).to_have_text(reasons)
    expect(phone.get_by_role("row", name="inactive_week")).to_contain_text("25%")
    expect(phone.locator(".barlayer .trace")).to_have_count(2)
    expect(phone.get_by_role("button", name="Generate")).to_have_count(2)
    past = phone.locator("article").nth(1)
    expect(past).to_contain_text(markup[:40])
    past.get_by_role("button").click()
    expect(past.get_by_role("alert")).to_contain_text("The AI wrote no brief")
    past.get_by_role("button").click()
    expect(past).to_contain_text(re.compile(r"Well done\..*on_demand Written by the AI", re.S))
    assert phone.evaluate("[document.documentElement.scrollWidth, window.ran]") == [360, None]
    tab(phone, "Settings")
    phone.get_by_label("Intelligence").uncheck()
    press(phone, "Save")
    tab(phone, "Weeks")
    expect(phone.locator("article .badge").first).to_have_text("intelligence_disabled")
    assert len(server.requests) == 3
