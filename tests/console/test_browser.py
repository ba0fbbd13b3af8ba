"""The console in Chromium."""

from urllib.parse import urlencode

import pytest

import eitherway as ew
from eitherway._store import controls
from tests.support.decisions import on_store, records, router
from tests.support.processes import eitherway, eventually
from tests.support.server import answer, error

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_overview_leads_to_a_decision_and_to_a_record(page, logged, serve):
    page.goto(serve())
    card = page.locator("section", has=page.get_by_role("link", name="route", exact=True))
    expect(card.locator(".figures b")).to_contain_text(["3", "33.3%", "33.3%", "ms", "unknown"])
    expect(card.get_by_role("row", name="misconfigured")).to_contain_text("1")
    expect(card.locator(".chart .barlayer .trace")).to_have_count(3)
    page.get_by_role("link", name="plan", exact=True).click()
    expect(page.get_by_role("row", name="base")).to_contain_text("0% of 10% to 79.3%")
    expect(page.locator("section", has_text="Scores").locator(".xtick")).to_have_text(["0.42"])
    page.get_by_role("link", name="squat").click()
    steps = ["called", "unsure", "1: unavailable", "2: invalid", "3: answered", "differ", "served"]
    expect(page.locator(".timeline h2")).to_contain_text(steps)
    expect(page.locator(".timeline li").nth(3)).to_contain_text("weight: Input should be")


def test_a_verdict_by_keyboard_is_confirmed_and_rolls_up(page, logged, serve):
    url = serve()
    page.goto(f"{url}/divergences")
    expect(page.locator("article")).to_have_count(3)
    page.get_by_label("Decision").select_option("plan")
    page.get_by_role("button", name="Filter").press("Enter")
    expect(page.locator("article mark")).to_have_text(["100", "90", "5"])
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "The model was right":
            break
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Saved: the model was right")
    page.reload()
    expect(page.get_by_text("No divergence matches")).to_be_visible()
    assert [record["verdict"] for record in records()] == ["model", None, None, None, None]
    page.goto(f"{url}/decision?name=plan")
    expect(page.get_by_role("row", name="base")).to_contain_text("rule 0, model 1, neither 0")
    page.goto(f"{url}/divergences?verdict=model")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    assert not any(record["verdict"] for record in records())


@pytest.mark.parametrize("pause", [0, 400])
def test_a_double_click_judges_one_card_and_keeps_the_place(page, server, serve, pause):
    ids = [router()(f"help {number}").id for number in range(12)]
    ew.flush()
    page.goto(f"{serve()}/divergences")
    card = page.locator(f"#r{ids[5]}")
    (button := card.get_by_role("button", name="The rule was right")).scroll_into_view_if_needed()
    place = button.bounding_box()
    for _ in range(2):
        page.mouse.click(place["x"] + 20, place["y"] + 10)
        page.wait_for_timeout(pause)
    expect(card.get_by_role("status")).to_contain_text("Saved")
    expect(page.locator("#tally")).to_have_text("11 to review, 1 reviewed")
    assert button.bounding_box() == place
    assert {r["id"]: r["verdict"] for r in records() if r["verdict"]} == {ids[5]: "rule"}


def test_quick_verdicts_are_all_saved_and_neither_asks_for_the_answer(page, server, serve):
    router()("help")
    ew.flush()
    page.goto(f"{serve()}/divergences")
    held = []
    page.route("**/verdict", lambda route: held.append(route), times=1)
    expect(picker := page.get_by_label("The right answer")).to_be_hidden()
    for name in ("The rule was right", "Neither"):
        page.get_by_role("button", name=name).click()
    expect(picker).to_be_focused()
    held[0].continue_()
    expect(page.locator(".verdict")).to_contain_text("Saved: neither")
    picker.select_option("technical")
    page.route("**/answer", lambda route: route.abort(), times=1)
    for status in ("Not saved", "the right answer is technical"):
        page.get_by_role("button", name="Save answer").click()
        expect(page.locator(".right-answer")).to_contain_text(status)
    assert [(r["verdict"], r["override"]) for r in records()] == [
        ("neither", {"value": "technical"})
    ]


def test_on_a_phone_a_roll_out_starts_and_nothing_is_cut(page, serve):
    route = router(mode="rule").using(tags={"user_id": 1})
    route.label(route("refund").id, "technical")
    ew.flush()
    page.set_viewport_size({"width": 320, "height": 640})
    url = serve("--token", token := "correct horse battery")
    page.set_extra_http_headers({"Authorization": f"Bearer {token}"})
    page.goto(f"{url}/decision?name=route")
    expect(page.get_by_role("button", name="Sign out")).to_be_in_viewport(ratio=1)
    heading = page.locator(".sides th", has_text="Calls")
    heading.evaluate("cell => cell.parentNode.nextElementSibling.cells[0].append('x'.repeat(90))")
    assert heading.bounding_box()["height"] < 45
    page.get_by_label("By the tag").fill("userid")
    page.get_by_role("button", name="Start roll-out").click()
    expect(page.locator("main")).to_contain_text("Did you mean 'user_id'?")
    page.go_back()
    page.get_by_label("By the tag").fill("user_id")
    page.get_by_label("Mode to try").select_option("shadow")
    page.get_by_role("button", name="Start roll-out").click()
    expect(page.get_by_role("button", name="Change roll-out")).to_be_visible()
    assert on_store(controls.read)["route"].rollout[1:4] == ("shadow", 0.1, "user_id")


def test_the_calls_page_finds_a_call_by_its_form(page, logged, serve):
    page.goto(serve())
    page.get_by_role("link", name="Calls", exact=True).click()
    expect(page.locator(".calls li")).to_have_count(5)
    page.get_by_label("Only").select_option("fell_back")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".calls li")).to_contain_text(["misconfigured"])
    page.get_by_role("searchbox").fill(logged["sure"].id)
    page.keyboard.press("Enter")
    expect(page.locator(".answers")).to_contain_text("billing")


def test_long_names_leave_the_figures_in_view_and_the_header_is_one_line(page, server, serve):
    @ew.decision(prompt="Say.", max_disagreement=0.05)
    def long(text: str) -> ew.Ruling[str]:
        return ew.unsure("other", rule="a_very_long_rule_name_" * 9)

    long.label(long("help").id, "other")
    ew.flush()
    page.goto(f"{serve()}/decision?name=long")
    hidden = page.locator(".scrolls").evaluate_all(
        "all => all.map(e => e.scrollWidth - e.clientWidth)"
    )
    assert hidden == [0, 0, 0]
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.locator("header").bounding_box()["height"] < 64


def test_a_saved_mode_reaches_a_running_process(page, logged, serve):
    page.goto(f"{serve()}/decision?name=route")
    page.get_by_label("Never ask the model").check()
    page.get_by_role("button", name="Save mode").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    expect(page.get_by_label("Never ask the model")).to_be_checked()
    route = router()
    eventually(lambda: route("refund").reason == "mode", seconds=5)


def test_logged_text_stays_text_and_fits_a_phone_in_both_themes(page, logged, serve, markup):
    url = serve()
    page.set_viewport_size({"width": 360, "height": 740})
    decision = f"/decision?{urlencode({'name': markup})}"
    backgrounds = set()
    for path in ("/", decision, "/calls", "/divergences", f"/records/{logged['hostile'].id}"):
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            page.goto(url + path)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            expect(page.locator("main")).to_contain_text(markup)
            expect(page.locator("main img, main script")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len(backgrounds) == 2


def test_empty_pages_say_how_to_get_data(page, store, serve):
    page.goto(serve())
    expect(page.locator("pre")).to_contain_text("eitherway run")
    page.get_by_role("link", name="Divergences").click()
    expect(page.locator("pre")).to_contain_text("shadow")


def test_a_token_is_asked_for_once(page, serve):
    page.goto(f"{serve('--token', token := 'correct horse battery')}/divergences")
    for attempt, heading in (("wrong", "Sign in"), (token, "Divergences")):
        page.get_by_label("Token").fill(attempt)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_count(int(attempt == "wrong"))
        expect(page.locator("h1")).to_have_text(heading)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("h1")).to_have_text("Overview")


def test_each_console_has_its_own_sign_in_and_a_refused_save_leads_back(page, logged, serve):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("route")

    tokens = "the first console's token", "the second console's token"
    first, second = (f"{serve('--token', token)}/decision?name=route" for token in tokens)
    for url, token in zip((first, second), tokens, strict=True):
        page.goto(url)
        sign_in(token)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto(first)
    expect(page.locator("h1")).to_have_text("route")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save mode").click()
    expect(page.get_by_role("alert")).to_contain_text("was not saved")
    sign_in(tokens[0])


def test_a_form_on_another_site_changes_nothing(page, logged, serve):
    url, elsewhere = serve(), serve()
    action = f"{url}/records/{logged['plan'].id}/verdict"
    form = f'<form method=post action="{action}"><button name=verdict value=rule>Go</button></form>'
    page.route(f"{elsewhere}/", lambda route: route.fulfill(body=form, content_type="text/html"))
    page.goto(elsewhere)
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("must come from this site's own pages")
    assert not any(record["verdict"] for record in records())


def test_a_link_from_another_site_keeps_the_visitor_signed_in(browser, server, serve):
    router()("refund")
    assert ew.flush()
    url = serve("--token", token := "correct horse battery")
    elsewhere = serve().replace("127.0.0.1", "localhost")  # To a browser, that is another site.
    html = f"""<a href="{url}/decision?name=route">Look</a>
    <form method=post action="{url}/pause"><button name=name value=route>Pause</button></form>
    <form method=post action="{url}/logout"><button>Leave</button></form>"""
    with browser.new_context() as context:
        page = context.new_page()
        page.route(
            f"{elsewhere}/", lambda route: route.fulfill(body=html, content_type="text/html")
        )
        page.goto(url)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("Overview")
        for button in ("Pause", "Leave"):
            page.goto(elsewhere)
            page.get_by_role("button", name=button).click()
            expect(page.locator("body")).to_contain_text("must come from this site's own pages")
        page.goto(elsewhere)
        page.get_by_role("link").click()
        expect(page.locator("h1")).to_have_text("route")
        copy = context.cookies()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        context.add_cookies(copy)
        page.goto(url)
        expect(page.locator("h1")).to_have_text("Sign in")
    assert on_store(controls.read) == {}


def test_a_misspelt_tag_is_offered_its_correction_and_a_roll_out_s_end_is_told(page, serve):
    router().using(tags={"tenant": "acme"})("refund")
    assert ew.flush()
    eitherway("mode", "route", "llm", "--share", "10%", "--by", "tenant")
    page.goto(f"{serve()}/decision?name=route")
    page.get_by_role("button", name="Save mode").click()
    expect(page.get_by_role("status")).to_contain_text("ended the roll-out")
    page.get_by_label("Only for this tag").fill("tennant=Acme")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("h1")).to_have_text("Nothing was paused")
    assert on_store(controls.read) == {}
    page.get_by_role("button", name="Pause tenant=acme").click()
    expect(page.locator(".banner")).to_contain_text("for calls with tenant=acme")


def test_the_pause_button_reaches_a_running_process_and_the_banner_ends_it(page, logged, serve):
    url, route = serve(), router().using(tags={"tenant": "<b>acme"})
    page.goto(f"{url}/decision?name=route")
    page.get_by_label("Only for this tag").fill(" tenant = <b>acme ")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("alert")).to_contain_text("has tenant=<b>acme")
    page.get_by_role("button", name="anyway").click()
    eventually(lambda: route("help").reason == "paused", seconds=5)
    assert router()("help").reason != "paused"
    page.goto(url)
    expect(page.locator(".banner")).to_contain_text("for calls with tenant=<b>acme")
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".banner")).to_have_count(0)
    eventually(lambda: route("help").reason != "paused", seconds=5)


def test_a_decision_shows_its_budget_its_models_and_both_sides_of_a_roll_out(
    page, store, server, serve
):
    eitherway("mode", "route", "auto", "--share", "100%", "--by", "user_id", "--force")
    eitherway("price", "openai:large", "--input", 0, "--output", 1e6)
    server.replies(answer("billing"), error(503), answer("billing"))
    route = router(mode="rule", model=["openai:small", "openai:large"], budget=ew.Budget(calls=10))
    outcomes = [route.using(tags={"user_id": user})("help") for user in (1, 2, None, None, None)]
    route.override(outcomes[-1].id, "technical")
    ew.flush()
    page.goto(f"{serve()}/decision?name=route")
    expect(page.locator(".budget")).to_contain_text("7 of 10 requests left")

    def cells(name):
        return page.locator("tr", has=page.get_by_role("rowheader", name=name, exact=True)).locator(
            "td"
        )

    expect(cells("openai:small")).to_have_text(["1", "2", "18", "unknown"])
    expect(cells("openai:large")).to_have_text(["1", "1", "18", "$7.00"])
    expect(cells("Calls")).to_have_text(["2", "3"])
    expect(cells("Model answered")).to_have_text(["100%", "0%"])
    expect(cells("Overridden")).to_have_text(["0%", "33.3%"])
