"""Drafts, and the chunks that take a spec."""

import json
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eitherway.apps import compose
from eitherway.apps.compose._corpus.entries import FieldType
from eitherway.apps.compose._language.words import ENGLISH
from eitherway.apps.compose._specs.builders import BUILDERS
from eitherway.plugin import Problem
from tests.support.compose import built, edit, located, specs

VOLUNTEER = "a volunteer form with name, phone, a shift dropdown and a notes box"


def drawn(messages, kind):
    components = messages[-1]["updateComponents"]["components"]
    return [one for one in components if one["component"] == kind]


def test_a_draft_comes_beside_the_candidates_and_has_fitting_inputs():
    result = compose.generate(VOLUNTEER)
    assert (result["strategy"], result["messages"], result["plan"]) == (
        "fragment-candidates",
        [],
        None,
    )
    assert (compose.validate(result["draft"]), result["missing"]) == ([], [])
    typed = {one["label"]: one["variant"] for one in drawn(result["draft"], "TextField")}
    assert typed == {"Name": "shortText", "Phone": "shortText", "Notes": "longText"}
    assert [one["label"] for one in drawn(result["draft"], "ChoicePicker")] == ["Shift"]
    adopted = compose.generate(VOLUNTEER, plan=result["draft_plan"])
    assert compose.render_html(adopted["messages"]) == compose.render_html(result["draft"])


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        (
            "a table of parcels with columns for carrier, weight and status",
            {"table": ["Carrier", "Weight", "Status"]},
        ),
        ('a form with "Age" " " and "Town"', {"form": ["Age", "Town"]}),
        ("DNS records - type, host, TTL", {"table": ["Type", "Host", "TTL"]}),
        (
            "A claim form:\n- bag tag\n- date of loss\n- description",
            {"form": ["Bag tag", "Date of loss", "Description"]},
        ),
        (
            "a grid of recipe cards, each with a photo, a title and a save button",
            {"cards": ["Photo", "Title", "Save"]},
        ),
        (
            "a kanban board with columns Backlog, Doing and Done",
            {"board": ["Backlog", "Doing", "Done"]},
        ),
        ("horse record, tabs for feed, farrier, vet", {"tabs": ["Feed", "Farrier", "Vet"]}),
        (
            "a club page with Events, Members and Rules tabs",
            {"tabs": ["Events", "Members", "Rules"]},
        ),
        ("a wizard: account, address, review", {"steps": ["Account", "Address", "Review"]}),
        ("a navigation bar with Home, Shop and About", {"navigation": ["Home", "Shop", "About"]}),
        ("a weather card showing city and wind speed", {"detail": ["City", "Wind speed"]}),
        (
            "a music player with title, artist, and play and next buttons",
            {"player": ["Title", "Artist"]},
        ),
        (
            'Show silo stats: "Fill level" 82% and "Moisture" 13%.',
            {"figures": ["Fill level", "Moisture"]},
        ),
        ("a login page without the social buttons", {"sign-in-form": [], "prompt-link": []}),
        (
            "Emit A2UI JSON with surfaceId 'main' for a pet form. Use a TextField for the breed, "
            "bound to /pet/breed, a CheckBox labelled 'Has a garden' and an 'Apply' Button.",
            {"form": ["Breed", "Has a garden"]},
        ),
        (
            "An order form. Header fields: vendor, cost centre. Then line items with SKU and qty.",
            {"form": ["Vendor", "Cost centre"], "table": ["SKU", "Qty"]},
        ),
        (
            "Berths table: vessel, ETA, berth. Freeze the first column, and show late ones in red.",
            {"table": ["Vessel", "ETA", "Berth"]},
        ),
        (
            "A kiln list, touch friendly. Each row has kiln, firing, cone and a Stop button.",
            {"list": ["Kiln", "Firing", "Cone", "Stop"]},
        ),
        (
            'A checklist titled "v2.8.0 release" with task, owner and due date',
            {"list": ["Task", "Owner", "Due date"]},
        ),
    ],
)
def test_what_is_drafted(intent, expected):
    result = compose.generate(intent)
    assert specs(result["draft_plan"] or result["plan"]) == expected


def test_a_stock_screen_is_extended_and_what_cannot_be_drawn_is_missing():
    profile = specs(compose.generate("a profile with order history")["plan"])
    assert {"profile-header", "order-list"} <= set(profile)
    preferences = compose.generate("a preferences screen with tabs and a modal")["messages"]
    assert [len(drawn(preferences, kind)) for kind in ("Tabs", "Modal")] == [1, 1]
    for intent, has_draft, missing in [
        ("a login page with a captcha", True, ["Captcha"]),
        ("a pinball game", False, ["Pinball game"]),
        ("what is the capital of Mongolia?", False, ["What is the capital of Mongolia?"]),
        (f"a form with {', '.join(f'Field{n}' for n in range(26))}", True, ["Field24", "Field25"]),
    ]:
        result = compose.generate(intent)
        assert (bool(result["draft"]), result["missing"]) == (has_draft, missing)


def test_values_lines_of_text_and_given_items_are_shown_and_not_asked_for():
    intent = (
        'A kiln form: cone 6, a Text "Mind the door.", a hold time field and a total. '
        'Below it, a list of "Bisque" 950, "Glaze" 1220 and "Lustre" 750.'
    )
    messages = compose.generate(intent)["draft"]
    assert [one["label"] for one in drawn(messages, "DateTimeInput")] == ["Hold time"]
    assert drawn(messages, "TextField") == []
    page = compose.render_html(messages)
    assert all(text in page for text in ("Cone", "Mind the door.", "Total", "Lustre", "1220"))


def test_options_ranges_and_values_are_read_from_brackets():
    intent = 'A drone form. Slider "Altitude" (10-120, default 60), "Zone" (Park, Beach).'
    messages = compose.generate(intent)["draft"]
    ((slider,), (picker,)) = drawn(messages, "Slider"), drawn(messages, "ChoicePicker")
    assert (slider["min"], slider["max"]) == (10, 120)
    assert [option["label"] for option in picker["options"]] == ["Park", "Beach"]
    assert messages[1]["updateDataModel"]["value"]["form"]["altitude"] == 60


WORDS = " ".join(
    [*ENGLISH["layouts"].values(), *ENGLISH["inputs"].values(), *ENGLISH["grammar"].values()]
)
PIECES = [
    '"',
    "'",
    "(",
    ")",
    ".",
    "\n",
    "-",
    '"Go"',
    '" "',
    "(1-5)",
    "(a, b)",
    "()",
    "$4",
    "é",
    "login",
    "recipe",
    "profile",
    "columns",
    "options",
    "title",
    "*x*",
    "\u200b",
]


def test_many_requests_give_a_draft_and_every_draft_is_valid():
    drafts = []

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(WORDS.split()) | st.sampled_from(PIECES), max_size=14))
    def request(words):
        if draft := compose.generate(" ".join([*words, "x"]))["draft"]:
            assert compose.validate(draft) == []
            drafts.append(draft)

    request()
    assert len(drafts) >= 75


labels = st.sampled_from(
    ["Name", "name", "Due", "Price", "Photo", "名前", "[x](javascript:y)", "${/a}", "1."]
)
fields = st.lists(
    labels
    | st.fixed_dictionaries(
        {"label": labels, "type": st.sampled_from(get_args(FieldType))},
        optional={"options": st.lists(labels, max_size=3)},
    ),
    max_size=5,
)


@pytest.mark.parametrize("chunk", BUILDERS)
@settings(max_examples=8)
@given(
    fields,
    fields,
    labels,
    st.sampled_from(["plain-page", "card-page"]),
    st.sampled_from(["0.9", "1.0"]),
)
def test_any_spec_gives_a_valid_ui_whose_text_stays_text(chunk, own, details, title, page, a2ui):
    plan = built(chunk, page, fields=own, details=details, title=title, text=title, actions=[title])
    messages = compose.generate("Mine", plan=plan, a2ui=a2ui)["messages"]
    assert compose.validate(messages) == []
    assert "<a " not in compose.render_html(messages)


@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        (built("form", fields=[" "]), "it is blank"),
        (built("form", fields=[{"label": "A", "type": "colour"}]), "'long_text'"),
        (built("form", fields=[{"label": "A", "range": [5, 1]}]), "least, most"),
        (built("form", fields=["A"] * 25), "at most 24"),
        (built("tabs", fields=[{"label": "A", "chunk": "notic"}]), "Did you mean notice"),
        (built("detail", fields=[{"label": "Photo", "value": "file:///a"}]), "not http"),
    ],
)
def test_a_faulty_spec_is_refused(plan, complaint):
    with pytest.raises(Problem, match=complaint):
        compose.generate("Mine", plan=plan)


def test_one_field_is_added_renamed_and_removed_with_no_model(server):
    first = compose.generate("Mine", plan=built("form", fields=["Name", "Phone"]))
    sent = []
    for intent, expected in [
        ("Add a shift dropdown", ["Name", "Phone", "Shift"]),
        ('rename the phone field to "Mobile".', ["Name", "Mobile", "Shift"]),
        ("please remove shift", ["Name", "Mobile"]),
    ]:
        result = compose.refine(first["state_id"], intent)
        assert (result["strategy"], specs(result["plan"])) == ("chunk-iterated", {"form": expected})
        sent += result["messages"]
    # Only the new field's data is sent, so what was typed into the others stays.
    assert [m["updateDataModel"]["path"] for m in sent if "updateDataModel" in m] == ["/form/shift"]
    assert (compose.validate(first["messages"] + sent), server.requests) == ([], [])


def test_the_model_edits_one_field(server):
    first = compose.generate("Mine", plan=built("table", fields=["Carrier", "Weight"]))
    server.replies(located("main"), edit("rename_field", chunk="table", fields=["weight", "Mass"]))
    result = compose.refine(first["state_id"], "We say mass here")
    assert specs(result["plan"]) == {"table": ["Carrier", "Mass"]}
    assert "fields=['Carrier', 'Weight']" in json.dumps(server.requests[0].body)
