"""The coach in Chromium, on a phone."""

import re

import pytest

from eitherway import plugin
from eitherway.apps import coach
from eitherway.apps.coach._programme_file import programme_file
from eitherway.apps.coach._workout_decision import todays_workout
from tests.support.coach import FRIDAY, adjustment, choice, done, strong_file
from tests.support.decisions import records
from tests.support.embedded import downloaded
from tests.support.processes import eitherway, eventually
from tests.support.server import Held, answer, error

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page


def press(page, name):
    with page.expect_navigation():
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
    if "/workouts/" in page.url:
        with page.expect_navigation():
            page.get_by_role("link", name="Plan another workout").click()
    page.get_by_role("radio", name="Squat").check()
    for muscle, level in soreness.items():
        page.get_by_role("slider", name=muscle).fill(str(level))
    page.get_by_label("Note").fill(note)
    press(page, "Plan my workout")


def tick(page, row, button="Done", **values):
    form = page.get_by_role("form", name=row, exact=True)
    for name, value in values.items():
        form.get_by_label(name).fill(str(value))
    form.get_by_role("button", name=button).click()
    expect(form).to_have_attribute("aria-busy", "false")
    return form


def sent_twice(page, button):
    """Posts a button's form twice, as a double tap on a slow phone does, and reloads."""
    page.get_by_role("button", name=button, exact=True).first.evaluate(
        """async ({ form }) => {
            const send = () => fetch(form.action, {
                method: "POST", body: new URLSearchParams(new FormData(form)),
            });
            const replies = [...await Promise.all([send(), send()]), await send()];
            if (!replies.every((reply) => reply.ok)) throw new Error("A tap was refused.");
        }"""
    )
    page.reload()


def logged():
    return [(row["weight_kg"], row["reps"], row["rpe"]) for row in coach.export_sets()]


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
    phone.get_by_role("form", name="Squat set 2", exact=True).get_by_label("Weight").fill("97.5")
    press(phone, "Use formula")
    phone.reload()
    expect(card).to_contain_text("Using formula")
    expect(card.get_by_role("button")).to_have_count(0)
    expect(phone.get_by_label("Rationale")).to_contain_text("as you chose")
    weights = phone.get_by_role("region", name="Squat", exact=True).get_by_label("Weight")
    assert [field.input_value() for field in weights.all()] == ["95", "112.5", "95"]
    assert [(row["reps"], row["rpe"]) for row in coach.export_sets()] == [(5, 7), (4, None)]
    tick(phone, "Squat set 3", RPE=9)
    tick(phone, "Squat set 3", "Untick")
    assert logged() == [(95, 5, 7)]
    tick(phone, "Squat set 3")
    assert logged() == [(95, 5, 7), (95, 4, 9)]
    (record,) = eventually(records)
    assert record["override"]["value"] == record["rule_value"]
    assert phone.evaluate("window.ran") is None


@pytest.mark.alone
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
    expect(phone.get_by_label("Rationale")).to_contain_text("as you chose")


def test_ticked_sets_feed_the_next_plan_of_that_lifter_alone(serve, phone):
    url = serve()
    new_lifter(phone, url, "First", squat=140)
    for _ in range(2):
        check_in(phone)
        tick(phone, "Squat set 1", RPE=9.5)
    tick(phone, "Squat set 2", RPE=5)
    tick(phone, "Squat set 2", "Untick")
    check_in(phone)
    expect(phone.get_by_label("Rationale")).to_contain_text("over the target RPE: 2.5% lighter")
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
    phone.go_back()
    expect(phone.get_by_role("status")).to_contain_text("Imported 2 sets")
    tab(phone, "Maxes")
    expect(phone.locator(".figures b")).to_have_text([re.compile("120"), re.compile("80")])
    expect(phone.locator(".scatterlayer .trace")).to_have_count(2)
    tab(phone, "Import")
    sent_twice(phone, "Undo")
    assert logged() == []


def test_an_upload_that_is_not_unicode_can_be_read_again(serve, phone, tmp_path):
    (file := tmp_path / "log.csv").write_text(
        "Date,Exercise,kg,Reps\n2026-01-05,Жим,60 lb,5", "cp1251"
    )
    new_lifter(phone, serve())
    tab(phone, "Import")
    phone.get_by_label("A CSV export").set_input_files(file)
    press(phone, "Preview")
    expect(phone.get_by_role("alert")).to_contain_text("read as Windows-1252")
    phone.get_by_label("Encoding").fill("cp1251")
    press(phone, "Read again")
    expect(phone.get_by_role("alert")).to_have_count(0)
    expect(phone.get_by_text("60 lb × 5")).to_be_visible()
    sent_twice(phone, "Import")
    assert [row["exercise"] for row in coach.export_sets()] == ["Жим"]


def test_the_weeks_page(server, serve, phone, tmp_path, markup):
    server.replies(
        answer(choice()),
        error(401, markup),
        answer(choice(note=markup.replace("1", "").replace("7", ""))),
    )
    run = done(0, "Running", 0, 0, metres=5000, seconds=1500)
    history = done(21, markup[:40], 20, 6) + done(7, markup[:40], 22) + done(0) + run
    coach.import_log(strong_file(tmp_path, history), unit="kg")
    phone.goto(f"{serve()}/apps/coach/")
    tab(phone, "Weeks")
    expect(phone.locator("article .badge")).to_have_text(["AI", "Code", "Code", "Code"])
    assert "_" not in phone.locator("main").inner_text()
    expect(phone.get_by_role("row", name="the week is over")).to_contain_text("25%")
    expect(phone.locator(".barlayer .trace")).to_have_count(2)
    expect(phone.get_by_role("button", name="Generate")).to_have_count(2)
    past = phone.locator("article").nth(1)
    expect(past).to_contain_text(markup[:40])
    past.get_by_role("button").click()
    expect(past.get_by_role("alert")).to_contain_text("The AI wrote no brief")
    past.get_by_role("button").click()
    expect(past.locator("blockquote")).to_contain_text(re.compile("The AI's note.*<img", re.S))
    assert phone.evaluate("[document.documentElement.scrollWidth, window.ran]") == [360, None]
    tab(phone, "Settings")
    phone.get_by_label("Intelligence").uncheck()
    press(phone, "Save")
    tab(phone, "Weeks")
    expect(phone.locator("article").first).to_contain_text("the AI is turned off")
    assert len(server.requests) == 3


def test_no_form_does_harm_when_sent_twice_or_from_a_stale_page(store, server, serve, phone):
    server.replies(answer(adjustment()))
    new_lifter(phone, url := serve(), squat=140)
    stale = phone.context.new_page()
    stale.set_viewport_size(phone.viewport_size)
    stale.goto(phone.url)
    phone.get_by_label("Unit").select_option("lb")
    sent_twice(phone, "Save")
    expect(phone.get_by_label("Squat")).to_have_value("308.65")
    stale.get_by_label("Bench").fill("100")
    press(stale, "Save")
    expect(stale.get_by_role("alert")).to_contain_text("changed to lb on another page")

    tab(phone, "Today")
    sent_twice(phone, "Plan my workout")
    assert (len(server.requests), "/workouts/" in phone.url) == (1, True)
    stale.goto(f"{url}/apps/coach/")
    tick(phone, "Squat set 1", Reps=4, RPE=9)
    tick(phone, "Squat set 1")  # The second tap lands on the new page.
    tick(stale, "Squat set 1")
    expect(stale.get_by_role("alert")).to_contain_text("changed on another page")
    assert logged() == [(111.13, 4, 9)]


def test_a_workout_in_the_gym(server, serve, phone, tmp_path):
    server.replies(answer(adjustment(1.2, 2, rationale=["You can do it."])))
    plugin.store_mode(todays_workout, "hybrid")
    history = [one for days in range(30) for one in done(days, "Curl", 10 + days)]
    coach.import_log(strong_file(tmp_path, history), unit="kg", intelligence=False)
    eitherway("coach", "profile", "--max", "squat=140")
    phone.goto(f"{serve()}/apps/coach/")
    check_in(phone, note="Slept badly, and my knee aches")
    card = phone.get_by_role("region", name="The formula and the AI differ")
    expect(card).to_contain_text(re.compile(r"You can do it\.\s+Safety limit.*became 3 × 117.5 kg"))
    expect(phone.get_by_role("timer")).to_have_count(0)

    row = tick(phone, "Squat set 1", Weight=700)
    expect(row.get_by_role("alert")).to_contain_text("700 kg? The plan says 117.5 kg.")
    assert len(logged()) == len(history)
    tick(phone, "Squat set 1", Weight=70)
    expect(phone.get_by_role("timer")).to_contain_text(re.compile(r"Rest (3:00|2:\d\d)"))
    tick(phone, "Squat set 2", Weight=700)
    tick(phone, "Squat set 2", "Log it as typed")
    assert logged()[-2:] == [(70, 5, None), (700, 5, None)]

    workout = phone.url.partition("#")[0]
    tab(phone, "Today")
    assert phone.url == workout
    press(phone, "Finish workout")
    expect(phone.locator("article").first).to_contain_text("70 kg × 5, 700 kg × 5")
    phone.get_by_role("link", name="Older workouts").click()
    expect(phone.locator("article").last).to_contain_text("39 kg × 5")
    tab(phone, "Today")
    expect(phone.get_by_role("button", name="Plan my workout")).to_be_visible()


def test_ticks_move_nothing_and_no_edit_is_lost(serve, phone):
    new_lifter(phone, serve(), squat=140)
    check_in(phone)
    first, second = (phone.get_by_role("form", name=f"Squat set {n}", exact=True) for n in (1, 2))
    first.scroll_into_view_if_needed()
    phone.evaluate("window.stays = true")
    place = second.bounding_box()
    for _ in range(2):
        tick(phone, "Squat set 1")
    assert (second.bounding_box(), phone.evaluate("window.stays")) == (place, True)

    phone.context.set_offline(True)
    tick(phone, "Squat set 2", Reps=0)
    expect(second.get_by_role("alert")).to_contain_text("Not saved")
    phone.context.set_offline(False)
    expect(tick(phone, "Squat set 2")).to_contain_text("Failed at")

    phone.get_by_role("region", name="Squat", exact=True).get_by_role(
        "link", name="Add a set"
    ).click()
    tick(phone, "Squat set 3", Weight=90, Reps=8)
    phone.get_by_label("Another exercise").fill("Curl")
    press(phone, "Add it")
    tick(phone, "Curl set 1", Weight=20, Reps=12)
    phone.get_by_role("form", name="Hip Thrust set 1").get_by_label("Reps").fill("9")
    first.get_by_label("RPE").fill("9")
    phone.get_by_role("button", name="Finish workout").click()
    expect(phone.get_by_role("alert")).to_contain_text("Not saved. Tick it")
    press(phone, "Finish workout")
    assert logged() == [(112.5, 5, 9), (112.5, 0, None), (90, 8, None), (20, 12, None)]
    expect(phone.locator("article")).to_contain_text("× 5 at RPE 9, 112.5 kg failed, 90 kg × 8")


def test_a_late_tick_goes_on_its_day_and_an_abandoned_plan_goes(serve, phone):
    late, _ = (coach.plan_workout("squat", one_rep_max=140, day=FRIDAY) for _ in range(2))
    phone.goto(f"{serve()}/apps/coach/1/workouts/{late['id']}")
    tick(phone, "Squat set 1")
    press(phone, "Put them on 6 Mar")
    assert [row["date"][:10] for row in coach.export_sets()] == ["2026-03-06"]
    tab(phone, "History")
    sent_twice(phone, "Delete")
    expect(phone.locator("article")).to_have_count(1)


def test_retyping_the_max_that_profile_shows_ends_a_break(serve, phone, tmp_path):
    coach.import_log(strong_file(tmp_path, done(0, weight=120)), unit="kg")
    phone.goto(f"{serve()}/apps/coach/1/profile")
    expect(phone.get_by_label("Squat")).to_have_value("140")
    phone.get_by_label("Squat").fill("")
    phone.get_by_label("Squat").fill("140")
    press(phone, "Save")
    assert coach.plan_workout("squat")["main_sets"][0]["weight"] == 112.5


def test_weeks_opens_while_the_model_hangs(server, serve, phone, tmp_path):
    server.replies(held := Held(answer(choice())))
    coach.import_log(strong_file(tmp_path, done(7) + done(0)), unit="kg", intelligence=False)
    phone.goto(f"{serve()}/apps/coach/1/weeks")
    phone.reload()
    expect(phone.locator("article").first).to_contain_text(
        re.compile("1 workout.*still choosing", re.S)
    )
    held.gate.set()
    expect(phone.locator("article").first).to_contain_text("Chosen by the AI")
    assert len(server.requests) == 1


def test_a_log_in_another_language(serve, phone, tmp_path):
    (file := tmp_path / "log.csv").write_text(
        "Typ,Datum,Sträcka,Tid\nLöpning,2026-03-02,5,00:27:30\nStyrka,2026-03-03,--,00:50:00\n"
        "Löpning,2026-03-04,5000,00:27:30\n",
        "cp1252",
    )
    new_lifter(phone, serve())
    tab(phone, "Import")
    phone.get_by_label("A CSV export").set_input_files(file)
    press(phone, "Preview")
    for answers in (
        {"Typ": "exercise", "Sträcka": "distance", "Tid": "time"},
        {"Löpning": "run", "Styrka": "skip"},
    ):
        assert "--" not in phone.locator("main").inner_text()
        for name, meaning in answers.items():
            phone.get_by_label(name).select_option(meaning)
        press(phone, "Read again")
    press(phone, "kg and km")
    assert "--" not in phone.locator("main").inner_text()
    press(phone, "Import")
    assert [(row["exercise"], row["seconds"]) for row in coach.export_sets()] == [("Run", 1650)]


def test_a_private_link_opens_one_lifter_s_pages_and_nothing_else(serve, browser, page):
    for name in ("Ann", "Bo"):
        eitherway("coach", "profile", "--lifter", name, "--max", "squat=140")
    url = serve("--token", token := "t" * 20)

    def new_link():
        made = page.request.post(
            f"{url}/apps/coach/1/link", headers={"Origin": url, "Authorization": f"Bearer {token}"}
        )
        return re.search(r'value="(http[^"]+)"', made.text())[1]

    with browser.new_context(
        timezone_id="Asia/Tokyo", viewport={"width": 360, "height": 740}
    ) as own:
        phone, link = own.new_page(), new_link()
        phone.goto(link)
        eventually(lambda: "Asia/Tokyo" in eitherway("coach", "profile").stdout)
        check_in(phone)
        tick(phone, "Squat set 1")
        for name in ("Today", "History", "Weeks", "Maxes", "Import", "Settings", "Profile"):
            tab(phone, name)
            links = phone.locator("a[href]").evaluate_all("all => all.map(a => a.pathname)")
            assert all(path.startswith("/apps/coach/1/") for path in links)
        with phone.expect_download() as download:
            phone.get_by_role("link", name="Download everything").click()
        assert '"Ann"' in download.value.path().read_text()
        others = [
            "/",
            "/calls",
            "/apps/coach/",
            "/apps/coach/lifters",
            "/apps/coach/2/",
            "/apps/coach/11/",
        ]
        assert {phone.request.get(url + path).status for path in others} == {401}
        refused = [
            phone.request.post(
                f"{url}/apps/coach/1/{path}", form=form, headers={"Origin": url}
            ).status
            for path, form in (("settings", {"strategy": "formula"}), ("link", {"new": ""}))
        ]
        assert (refused, plugin.stored_mode(todays_workout)) == ([403, 403], None)
        newer = new_link()
        assert (phone.reload().status, phone.goto(link).status) == (401, 404)
        phone.goto(newer)
        tab(phone, "Profile")
        phone.get_by_text("Delete everything").click()
        phone.get_by_label("To confirm").fill("ann")
        press(phone, "Delete me and all my data")
        assert phone.goto(newer).status == 404
    assert eitherway("coach", "profile").stdout.startswith("Bo")
