"""Every part that is asked for is on the screen, or is named in `missing`."""

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus.library import current_library
from eitherway.apps.compose._coverage import asked_in
from eitherway.apps.compose._coverage.shown import Shown
from tests.support.compose import assembly, built, component, specs
from tests.support.server import Says, answer
from training.labels import held_out_lines, training_lines, unmarked


def page(result):
    return compose.render_html(result["messages"] or result["draft"])


@pytest.mark.parametrize(
    ("intent", "missing"),
    [
        ("a pet form with name and breed", []),
        ("a pet form with name, title and company", ["Title", "Company"]),
        ("A pet form for my salon, with a field for the age. No email.", ["Age"]),
        ('a pet form with "Name of breed"', ["Name of breed"]),
        ("a pet popup with name", ["Pet popup"]),
        ("I run a salon. I need a pet form with name and a map", ["Map"]),
        ("a pet form with name at $25", ["$25"]),
        ("a pet form with name and a not now", ["Not now"]),
        ("a pet form with Name and Not Mine buttons", ["Not Mine buttons"]),
        ("A pet form. Product cards in a grid.", ["Product cards"]),
        ("a pet form with name and 年齢", ["年齢"]),
    ],
)
def test_the_check_reads_the_screen_whoever_made_it(intent, missing):
    plan = built("form", title="Pet form", fields=["Name", "Breed", "Map"])
    assert compose.generate(intent, plan=plan)["missing"] == missing


@pytest.mark.parametrize(
    ("intent", "missing"),
    [
        ("a hive form with queen, frames and mood", ["Queen", "Frames"]),
        ("Hello, I need a hive form with a mood", []),
        ("A hive form. Fields are queen, mood and notes", ["Queen"]),
        ("a hive form to see customer, mood and notes", ["Customer"]),
        ("a hive form with notes on frames, mood and notes", ["Notes on frames"]),
        ("a hive form, split into Today and Mood", ["Today"]),
        ("a hive form with a choice of For, Mood and Notes", ["For"]),
        ("a hive form with mood and Notes 2", ["Notes 2"]),
        ('a hive form with mood and "Yes, feed them, then go"', ["Yes, feed them, then go"]),
        ("a hive form with a mood button and a save button", ["Mood button"]),
        ("a hive form with a switch for notes", ["Notes"]),
        ("a hive form: who, when, mood", ["Who", "When"]),
        ("a hive form with mood, which side and notes", ["Which side"]),
        ("a hive form with a view/save button", ["View"]),
        ("a hive form with notes of 5, 10 or 2,000", ["Notes of 5", "10", "2,000"]),
        ("a hive form, so you pick a colony, so that I can relax", ["Colony"]),
        ("a hive form with hive, mood and notes", ["Hive"]),
        ("a hive form with what's out, who has it and mood", ["What's out", "Who has it"]),
        ("a hive form with mood and an I can't make it button", ["I can't make it button"]),
        ("a hive form with mood, cause of notes", ["Cause of notes"]),
        ("a hive on frames, mood and notes", ["Frames"]),
        ("a hive form so we can move it from Mood to Swarming", ["Swarming"]),
        ("a hive form so keepers can see weight, mood and notes", ["Weight"]),
        ("a hive form with mood and a Select button", ["Select button"]),
        ("a hive form with radio buttons for mood", ["Mood"]),
        ("a hive form with notes. Input field for mood", []),
        ("a hive form for #48213 with mood", ["#48213"]),
        ("A hive form\n1. Mood\n2. Notes\n3. Age", ["Age"]),
        ("a hive form of what's out, mood and notes", ["What's out"]),
        ("a hive form with a sign in button", ["Sign in button"]),
        ("a hive form with mood and two buttons I know and Save", ["I know"]),
        ("a hive form with mood and blocked notes", ["Blocked notes"]),
        ("Would it be possible to get a hive form with a mood?", []),
        ("a hive form with yes and no buttons", ["Yes", "No buttons"]),
        ("a hive form with make and mood, 2.4, both", ["Make", "2.4", "Both"]),
        ("um, a hive form with, uh, mood, you know", []),
    ],
)
def test_a_part_is_not_shown_by_the_title_or_by_another_kind_of_control(intent, missing):
    plan = built("form", title="Hive: queen, frames", fields=["Mood", "Notes"], actions=["Save"])
    assert compose.generate(intent, plan=plan)["missing"] == missing


def test_a_correction_in_speech_loses_no_part():
    plan = built("form", title="Hive", fields=["Mood"])
    result = compose.generate("a hive form with mood no wait age weight yield", plan=plan)
    assert all(word in " ".join(result["missing"]).lower() for word in ("age", "weight", "yield"))


@pytest.mark.parametrize(
    ("intent", "label"),
    [
        ("a contact page with name, phone and message", "Phone"),
        ("a contact page with a phone field", "Phone"),
        ("checkout with a billing address", "Billing address"),
        ("signup with business name, email and password", "Business name"),
        ("signup with first name, last name and email", "First name"),
    ],
)
def test_a_word_elsewhere_on_a_stock_screen_is_no_field_of_its_form(intent, label):
    assert any(label in labels for labels in specs(compose.generate(intent)["plan"]).values())


@pytest.mark.parametrize(
    "intent", ["a dashboard with revenue and churn", "a product page with a delivery date"]
)
def test_a_part_with_no_place_on_a_stock_screen_is_not_put_just_anywhere(intent):
    assert compose.generate(intent)["strategy"] == "fragment-candidates"


def test_a_stock_screen_that_lacks_a_part_is_extended_with_no_model(server):
    result = compose.generate("A contact form with name, phone and message")
    assert (result["strategy"], result["match"]) == ("composition-extended", None)
    assert ("Phone" in specs(result["plan"])["contact-form"], result["missing"]) == (True, [])
    assert server.requests == []


@pytest.mark.parametrize("engine", ["zettel", "chunk-zettel"])
@pytest.mark.parametrize(
    "intent", ["a popup asking if you want to empty your cart", "a contact form with a fax"]
)
def test_a_stock_screen_that_lacks_a_part_is_no_match(intent, engine):
    assert compose.generate(intent, engine=engine)["match"] is None


@pytest.mark.parametrize(
    "wording",
    [
        "a pricing page with three plans: {}",
        "three plans: {}",
        "our three plans: {}",
        "pricing page with {} plans",
        "We need a pricing page with {} tiers, and a monthly/annual switch",
        "pricing with tiers {}",
        "pricing page: {}",
        "a pricing page with three tiers ({})",
        "a pricing page, plans are {}, with a FAQ",
    ],
)
def test_the_user_s_names_replace_the_stock_ones(wording):
    result = compose.generate(wording.format("Free, Team and Business"))
    shown = page(result)
    assert all(f">{name}<" in shown for name in ("Free", "Team", "Business"))
    assert not any(f">{stray}<" in shown for stray in ("Starter", "Basic", "Choice", "Free A"))
    assert "list" not in specs(result["plan"] or result["draft_plan"])
    assert result["missing"] == []


@pytest.mark.parametrize(
    "intent",
    [
        "contact page: Sales, Support, Press",
        "pricing page with plans at $9, $29 and $99",
        "pricing page: USD, EUR, GBP",
        "pricing page: Monthly, Annual",
        'pricing page titled "Go further" with Free, Pro and Team plans',
    ],
)
def test_other_values_do_not_name_a_stock_list_s_items(intent):
    result = compose.generate(intent)
    placed = [
        one for slot in (result["plan"] or result["draft_plan"])["slots"].values() for one in slot
    ]
    stock = [one for one in placed if one["chunk"] in ("pricing-plans", "contact-details")]
    fields = [field for one in stock for field in one.get("spec", {}).get("fields", ())]
    options = {option for field in fields for option in field.get("options", ())}
    assert options.isdisjoint({"Sales", "$9", "USD", "Monthly", "Go further"})


@pytest.mark.parametrize("label", ["button for ", "switch for the "])
def test_a_quoted_label_may_end_where_a_control_s_name_would_follow(label):
    plan = built("form", title="Hive", fields=["Mood"])
    assert (
        compose.generate(f'a hive form with "{label}" and age', plan=plan)["missing"][-1] == "Age"
    )


@pytest.mark.parametrize("between", [", choose", " and tap", ", and buttons for"])
def test_options_in_a_clause_of_their_own_do_not_take_over_the_part_before(between):
    result = compose.generate(f"a returns form where you pick a reason{between} refund or exchange")
    fields = result["draft_plan"]["slots"]["main"][0]["spec"]["fields"]
    [reason] = [one for one in fields if one["label"] == "Reason"]
    assert ("Refund" in reason.get("options", ()), result["missing"]) == (False, [])


@pytest.mark.parametrize(
    ("intent", "word"),
    [("a chat with the meeting spot", "Chat"), ("a village hall plan, with a stage", "hall")],
)
def test_a_part_or_two_do_not_make_an_unknown_subject(intent, word):
    result = compose.generate(intent)
    assert word in " ".join(result["missing"])


@pytest.mark.parametrize(
    ("intent", "word"),
    [
        ("picture cards saying who has it and when it's due", "picture"),
        ("bulk approve reagent orders, with who has it and when it's due", "approve"),
        ("cards with who has it, when it's due, and a tab for each of us", "tab"),
    ],
)
def test_what_a_title_promises_must_be_under_it(intent, word):
    title, fields = "Bulk approve reagent orders: picture cards", ["Who has it", "When it's due"]
    missing = compose.generate(intent, plan=built("cards", title=title, fields=fields))["missing"]
    assert word in " ".join(missing).lower()


def test_the_sample_notes_do_not_answer_for_worth():
    plan = built("table", title="Stamps", fields=["Notes"])
    assert compose.generate("a table of stamps with notes and worth", plan=plan)["missing"] == [
        "Worth"
    ]


def test_one_form_is_only_a_guess_at_many_things():
    result = compose.generate(
        "A page of this week's coupons that I can tap to save, sorted into groceries and baby."
    )
    assert (result["is_guess"], "coupons" in " ".join(result["missing"])) == (True, True)


def test_a_dialog_that_asks_about_one_action_can_be_cancelled():
    result = compose.generate("a popup asking if you want to empty your cart")
    [dialog] = result["draft_plan"]["slots"]["main"]
    assert (dialog["spec"]["actions"], result["missing"]) == (["Cancel", "Empty your cart"], [])


def test_a_repaired_draft_still_leaves_out_what_is_ruled_out():
    shown = page(
        compose.generate("a booking form with date, party size and dietary needs, no phone")
    )
    assert ("Dietary needs" in shown, "Phone" in shown) == (True, False)


def test_what_is_said_of_a_part_must_be_on_a_stock_screen_too():
    result = compose.generate("a pricing page, and a section on some testimonials")
    plan = result["plan"] or result["draft_plan"]
    assert "Testimonials" in result["missing"] or "review-list" in specs(plan)


@pytest.mark.parametrize(
    ("intent", "label"),
    [
        ("car mileage tracker date odometer litres and cost", "Odometer"),
        ("cards of plants with photo nickname last watered", "Nickname"),
        ("a tool checkout sheet basically which saw who took it", "Which saw"),
        ("kitchn display open orders tabel number mins waitng bump btn", "Mins waitng"),
        ("popup to reshedule delivry pick new day timeslot leave", "Timeslot"),
        ("office vistor sign in jsut name compnay who there visiting and print badge", "Compnay"),
    ],
)
def test_a_list_with_no_commas_is_drafted_part_by_part(intent, label):
    result = compose.generate(intent)
    [labels] = specs(result["draft_plan"]).values()
    assert (label in labels, result["missing"]) == (True, [])


def test_a_label_that_runs_parts_together_shows_none_of_them():
    plan = built("form", title="Server", fields=["Host port user"])
    result = compose.generate("a server form with host port user", plan=plan)
    assert result["missing"] == ["Host", "Port", "User"]


@pytest.mark.parametrize(
    ("intent", "word"),
    [
        ("accessibility settings with text size, high contrast and reduce motion", "contrast"),
        ("reader preferences: font size, dark mode, margins", "dark"),
        ("Would you kindly build a meeting room booking dialog that has a room picker", ">room<"),
        ("a 500 error page with a retry button", "500"),
    ],
)
def test_a_part_is_not_taken_for_styling_a_title_or_a_count(intent, word):
    result = compose.generate(intent)
    drawn = page(result).partition("</style>")[2]
    assert word in f"{drawn} >{'<>'.join(result['missing'])}<".lower()


@pytest.mark.parametrize(
    "intent",
    [
        "login page w google buton",
        "change password, with repeat password",
        "a profile with a circular avatar",
    ],
)
def test_a_slip_or_another_word_for_a_stock_part_adds_no_field(intent):
    result = compose.generate(intent)
    assert (any(specs(result["plan"]).values()), result["missing"]) == (False, [])


@pytest.mark.parametrize(
    ("intent", "word"),
    [
        ("a dashboard for the clinic how many beds are free and who's on duty", "beds"),
        ("a dashboard for the clinic how many beds are free and who's on duty", "duty"),
        ("a dashboard about what vans are late", "vans"),
        ("a dashboard for the depot vans loading longest delay drivers free", "vans"),
    ],
)
def test_a_stock_screen_is_not_trusted_to_answer_a_question_or_a_list_with_no_commas(intent, word):
    stock = compose.generate("a dashboard")["plan"]
    assert word in " ".join(compose.generate(intent, plan=stock)["missing"]).lower()
    assert compose.generate(intent)["strategy"] == "fragment-candidates"


@pytest.mark.parametrize(
    "intent",
    [
        "'Your order has been placed!' for our coffee roastery",
        "Our phone number and email beside a contact form, for a bakery",
        "a unit conversion screen",
        "on-call schedule view for the week",
        "something where I can see all my appointments",
        "something where I can see all my bookings",
        "a page for my reservations",
        "a form to add a product",
        "new product form",
        "edit invoice",
        "a form to add a notification",
        "a page to create a pricing plan",
        "a page to cancel an appointment",
        "cancel order page",
        "a spin class schedule",
        "Kindly produce a fireworks display notification screen.",
        "Please make me a simple accounts screen.",
        "a thank-you screen with their amount, what it buys and a receipt download",
        "a page to reschedule a booking",
        "Account managers have asked for a customer health overview.",
        "I need a box that asks whether to save, with Save, Don't save and Cancel.",
    ],
)
def test_a_stock_screen_about_something_else_is_no_match(intent):
    assert compose.generate(intent)["messages"] == []


@pytest.mark.parametrize(
    ("asked", "shown", "missing"),
    [
        ("with a return date", {"fields": ["Date"], "actions": ["Return"]}, "Return date"),
        ("with a table number", {"fields": ["Order number"]}, "Table number"),
        (
            "with a deck",
            {"fields": ["Day"], "text": "Ask at the desk on the top deck if you are lost."},
            "Deck",
        ),
        ("with a map of the route", {"fields": ["Map of the route"]}, "Map of the route"),
        (
            "with Pay and Don't pay buttons",
            {"fields": ["Day"], "actions": ["Pay"]},
            "Don't pay buttons",
        ),
        ("with fares. Please chart them", {"fields": ["Fares"]}, "Chart"),
    ],
)
def test_a_part_s_words_are_not_enough_in_just_any_place(asked, shown, missing):
    plan = built("form", title="Ferry", **shown)
    assert compose.generate(f"a ferry form {asked}", plan=plan)["missing"] == [missing]


@pytest.mark.parametrize(
    "intent",
    [
        "a form to add a task",
        "edit profile form",
        "search form",
        "a new pricing page",
        "order status updates",
    ],
)
def test_a_stock_screen_that_does_what_is_asked_is_a_match(intent):
    assert compose.generate(intent)["match"]


@pytest.mark.parametrize("intent", ["add product page", "a page to create a pricing plan"])
def test_a_stock_screen_that_cannot_do_it_is_no_good_draft_either(intent):
    result = compose.generate(intent)
    assert {*specs(result["draft_plan"])}.isdisjoint({"product-details", "pricing-plans"})
    assert bool(result["missing"]) is ("form" not in specs(result["draft_plan"]))


def test_a_column_joins_the_stock_list_and_not_the_form_beside_it():
    plan = compose.generate("A table of team members with name, role and start date")["plan"]
    assert [name for name, labels in specs(plan).items() if "Start date" in labels] == [
        "member-list"
    ]


def test_a_chart_s_bars_are_no_names():
    plan = built("chart", title="Tablets", fields=["Jan", "Feb"])
    assert compose.generate("a chart of tablets with the name", plan=plan)["missing"] == ["Name"]


def test_a_title_that_repeats_the_request_lends_no_word_to_a_part():
    plan = built("form", title="Ferry booking return date seat class", fields=["Date"])
    assert compose.generate("a ferry form with return date", plan=plan)["missing"] == [
        "Return date"
    ]


def test_a_real_word_is_not_taken_for_a_slip():
    result = compose.generate("a contact page with a massage dropdown")
    assert "Massage" in result["missing"] or "Massage" in page(result)


def test_a_ticket_s_heading_is_no_part_of_its_request():
    assert compose.generate("Backlog item: account settings page.")["match"] == "settings"
    assert "Goal" in page(compose.generate("Goal: name, target, deadline"))


def test_a_story_s_list_has_the_controls_that_it_names():
    result = compose.generate(
        "We vote soon. Let us see names, an abstain checkbox and hit a cast button"
    )
    fields = result["draft_plan"]["slots"]["main"][0]["spec"]
    assert (fields["fields"][-1], fields["actions"]) == (
        {"label": "Abstain", "type": "checkbox"},
        ["Cast"],
    )


def test_one_more_plan_is_an_item_and_no_field():
    result = compose.generate("a pricing page with an enterprise plan")
    assert (result["missing"], page(result).count("Enterprise")) == ([], 1)


def test_an_upload_is_seen_by_its_icon():
    assert compose.generate("a pet form with a photo upload")["missing"] == []


def test_samples_are_believable():
    shown = page(compose.generate("x", plan=built("table", fields=["Name", "Role", "Title"])))
    assert (" 1<" in shown, "Sam Okafor" in shown, "Editor" in shown) == (False, True, True)


@pytest.mark.parametrize(
    ("label", "sample"),
    [
        ("Inseam", "81 cm"),
        ("Boiler pressure at noon", "2.4 bar"),
        ("Vessel name", "Morning Star"),
        ("Which instrument she plays", "Violin"),
        ("Which barn is full", "Barn A"),
        ("What went wrong", "A short remark."),
    ],
)
def test_a_label_s_main_noun_gives_its_samples(label, sample):
    assert f">{sample}<" in page(compose.generate("x", plan=built("table", fields=[label])))


def test_a_label_does_not_borrow_samples_by_its_last_word():
    shown = page(compose.generate("x", plan=built("table", fields=["Blood group", "Audit trail"])))
    assert ("Clothes" in shown, "Ridge Loop" in shown) == (False, False)


def test_a_guess_says_so_and_offers_the_nearest_screens():
    result = compose.generate("a moodboard for our products")
    assert (result["is_guess"], bool(result["nearest"])) == (True, True)
    assert compose.generate("a hive form with queen, frames and mood")["is_guess"] is False


def test_a_guess_that_has_only_a_title_lacks_its_subject():
    result = compose.generate("a git merge conflict resolver")
    assert (result["is_guess"], result["missing"]) == (True, ["Git merge conflict resolver"])


@pytest.mark.parametrize(
    ("intent", "word"),
    [
        ("Please draw up an accessibility statement page.", "Accessibility"),
        ("A prize draw screen for the projector", "Prize"),
        ("Make page to charge the metro card. It shows how much I have.", "metro"),
        ("A what's new screen for the autumn release.", "new"),
        ("Create a screen summarizing the user's upcoming trip.", "trip"),
    ],
)
def test_a_screen_that_is_not_known_to_suit_the_subject_lacks_it(intent, word):
    result = compose.generate(intent)
    assert word.lower() in " ".join(result["missing"]).lower()
    assert (result["messages"], result["is_guess"] or not result["draft"]) == ([], True)


@pytest.mark.parametrize(
    "intent",
    [
        "blood pressure tracker",
        "school lunch menu",
        "staff rota",
        "a list of recent orders",
        "my bookings",
    ],
)
def test_a_known_subject_s_usual_fields_are_no_guess(intent):
    result = compose.generate(intent)
    assert (result["is_guess"], result["missing"]) == (False, [])


@pytest.mark.parametrize(
    ("intent", "missing"),
    [
        ("a swap form with my shift and a note", []),
        ("a swap checklist with shift and note", ["Swap checklist"]),
        ("a swap calendar with shift and note", ["Swap calendar"]),
        ("a swap player with shift and note", ["Swap player"]),
        ("a swap form with shift, note and checkboxes", ["Checkboxes"]),
        ("a swap form with a shift sparkline", ["Shift sparkline"]),
    ],
)
def test_one_box_or_a_title_does_not_stand_for_more(intent, missing):
    plan = built("form", title="Swap checklist player calendar", fields=["Shift", "Note"])
    assert compose.generate(intent, plan=plan)["missing"] == missing


def test_a_date_box_is_no_button_that_adds_to_a_calendar():
    plan = built("form", title="Visit", fields=["Date"])
    result = compose.generate("a visit form with a date and an add-to-calendar action", plan=plan)
    assert "calendar" in " ".join(result["missing"])


def test_two_parts_that_differ_by_a_pronoun_are_two_fields():
    intent = "On-call swap dialog. My shift, their shift, note, send."
    plan = built("dialog", title="On-call swap", fields=["Shift", "Note"], actions=["Send"])
    assert compose.generate(intent, plan=plan)["missing"] == ["My shift", "Their shift"]
    assert specs(compose.generate(intent)["draft_plan"])["dialog"][:2] == [
        "My shift",
        "Their shift",
    ]


def test_the_shipped_tagger_finds_the_parts_of_requests_that_it_was_not_trained_on():
    assert {*held_out_lines()}.isdisjoint(training_lines())
    found, marked, false = 0, 0, 0
    for text, spans in map(unmarked, held_out_lines()):
        asked = [one for one in asked_in(text) if one.is_part]
        parts = [span for span in spans if span.mark != "S"]
        marked += len(parts)
        found += sum(any(overlap(one.span, part) for one in asked) for part in parts)
        false += sum(not any(overlap(one.span, span) for span in spans) for one in asked)
    assert found / marked > 0.97
    assert false / marked < 0.12


@pytest.mark.parametrize("between", [", ", "\n- "])
def test_no_part_of_a_long_list_is_lost(between):
    labels = [f"Field{number}" for number in range(150)]
    plan = built("form", title="Form", fields=["Name"])
    assert compose.generate(f"a form with {between.join(labels)}", plan=plan)["missing"] == labels


def overlap(one, other):
    return one[0] < other[1] and other[0] < one[1]


HIVE = "a hive form with queen, frames and mood"


def test_the_model_gets_back_what_it_left_out(server):
    whole = assembly("form", "Queen", "Frames", "Mood", title="Hive")
    server.replies(assembly("form", "Queen", title="Hive"), whole)
    assert compose.generate(HIVE)["missing"] == []
    assert "lacks: Frames, Mood." in server.requests[1].body["messages"][-1]["content"]


@pytest.mark.parametrize("repair", [Says("No."), assembly("form", "Age", title="Hive")])
def test_a_failed_repair_keeps_the_first_answer_and_names_the_rest(server, repair):
    server.replies(assembly("form", "Queen", "Mood", title="Hive"), repair)
    result = compose.generate(HIVE)
    assert (specs(result["plan"]), result["missing"]) == ({"form": ["Queen", "Mood"]}, ["Frames"])
    assert len(server.requests) == 2


def test_a_table_is_no_form(server):
    server.replies(assembly("table", "Queen", "Frames", "Mood", title="Hive"))
    assert compose.generate(HIVE)["missing"] == ["Hive form"]


def test_a_free_form_design_is_checked_too(server):
    server.replies(answer({"components": [component("root", "Text", text="Hive queen")]}))
    result = compose.generate(HIVE.replace("form", "page"), engine="free-form")
    assert (result["missing"], len(server.requests)) == (["Frames", "Mood"], 2)


def test_the_model_supplies_the_samples(server):
    part = {"chunk": "table", "fields": ["Hive", "Queen"], "rows": [["Orchard", "Buckfast"]]}
    server.replies(answer({"title": "Hives", "parts": [part]}))
    assert "Buckfast" in page(compose.generate("a table of hives with hive and queen"))


def test_a_screen_that_lacks_most_parts_gives_way_to_the_draft(server):
    server.replies(assembly("board", "Chunk", title="Assembly"))
    result = compose.generate(HIVE)
    assert (result["strategy"], result["missing"]) == ("synthesis-failed", [])
    assert ("lacks most" in result["detail"], "Frames" in page(result)) == (True, True)


def test_the_model_is_told_the_parts_and_its_identifiers_become_labels(server):
    server.replies(assembly("form", "queen", "frames", "mood", "last_seen", "pH", title="Hive"))
    labels = specs(compose.generate(f"{HIVE}, and a Feed button")["plan"])["form"]
    assert labels == ["Queen", "Frames", "Mood", "Last seen", "pH"]
    prompt = server.requests[0].body["messages"][-1]["content"]
    assert "fields must include: Queen, Frames, Mood\nThe buttons must include: Feed" in prompt


def test_a_part_that_the_model_keeps_from_the_draft_keeps_its_title(server):
    parts = [{"chunk": "figures", "fields": ["Depth", "Age"]}, {"chunk": "chart", "fields": []}]
    server.replies(answer({"title": "Jobs", "parts": parts}))
    result = compose.generate("Queue dashboard. Depth, consumers as stats. A throughput chart.")
    assert (result["strategy"], "Throughput" in page(result)) == ("composition-synthesized", True)


@pytest.mark.parametrize(
    ("intent", "remark"),
    [
        ("a login form, nothing fancy", "Nothing fancy"),
        ("a contact form, asap", "Asap"),
        ("a checkout page, same as before", "Same as before"),
        ("a contact page - quick and dirty", "Dirty"),
    ],
)
def test_a_remark_after_a_stock_screen_s_name_is_no_field(intent, remark):
    result = compose.generate(intent)
    assert remark not in compose.render_html(result["messages"] or result["draft"])


@pytest.mark.parametrize("parts", [" with allergies", ": allergies", ", name, email, allergies"])
def test_an_unusual_part_that_is_listed_is_still_added(parts):
    result = compose.generate(f"a contact form{parts}")
    assert "Allergies" in compose.render_html(result["messages"])


def test_an_entry_with_a_blank_name_can_be_checked():
    entry = current_library().entries["contact-form"].model_copy(update={"names": ("",)})
    lacks = Shown(None, [entry]).lacks(asked_in("a hive form with a queen"), is_a_form=True)
    assert "Queen" in [one.text for one in lacks]
