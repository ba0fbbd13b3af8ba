"""An edit to a chunk of the corpus leaves each value, event and fact with its own part."""

import re

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus.harvest import harvest
from eitherway.apps.compose._serving import dump_state
from eitherway.plugin import Problem
from tests.support.compose import chunk, folder_of
from tests.support.screens import drawn_in, opened, page, part_of, stock


def alone(name, **placed):
    return opened({"page": "plain-page", "slots": {"main": {"chunk": name, **placed}}})


def data_of(state_id):
    messages = dump_state(state_id)["messages"]
    (data,) = (one["updateDataModel"]["value"] for one in messages if "updateDataModel" in one)
    return [*data.values()][-1]


def events_in(state_id):
    return [one["action"]["event"]["name"] for one in drawn_in(state_id) if "action" in one]


@pytest.mark.parametrize(
    ("steps", "label", "value"),
    [
        ([("remove", "System"), ("add", "Sepia")], "Sepia", "Sepia"),
        ([("remove", "Light"), ("rename", "System", "Auto")], "Auto", "system"),
        ([("rename", "Dark", "Dim"), ("rename", "Dim", "Night")], "Night", "dark"),
        ([("rename", "Dark", "Dim"), ("remove", "Dim"), ("add", "Dim")], "Dim", "Dim"),
        ([("rename", "Dark", "Dim"), ("add", "Dark")], "Dark", "Dark"),
        ([("rename", "Dark", "Dim"), ("add", "dark")], "dark", "dark_5"),
        ([("remove", "Dark"), ("rename", "Light", "Dark")], "Dark", "light"),
    ],
)
def test_only_a_renamed_option_takes_over_a_value(steps, label, value):
    state_id = stock("settings")
    for step in steps:
        edit = dict(zip(("action", "label", "to"), step, strict=False))
        compose.edit(state_id, edit | {"target": "option", "field": "Theme"})
    (theme,) = (one for one in drawn_in(state_id) if one.get("label") == "Theme")
    assert {"label": label, "value": value} in theme["options"]


@pytest.mark.parametrize(
    ("steps", "event"),
    [
        ([("remove", "Send message"), ("add", "Cancel")], "cancel"),
        ([("rename", "Send message", "Go"), ("rename", "Go", "Post")], "send_message"),
        ([("rename", "Send message", "Go"), ("remove", "Go"), ("add", "Go")], "go"),
    ],
)
def test_only_a_renamed_button_takes_over_an_event(steps, event):
    state_id = stock("contact")
    for step in steps:
        edit = dict(zip(("action", "label", "to"), step, strict=False))
        compose.edit(state_id, edit | {"target": "button"})
    events = [one["action"]["event"] for one in drawn_in(state_id) if "action" in one]
    assert [(one["name"], len(one["context"])) for one in events] == [(event, 4)]


def test_a_field_that_is_renamed_to_its_key_is_still_itself_and_a_new_one_is_not():
    def labelled(state_id):
        return next(one for one in drawn_in(state_id) if one.get("label") == "Sort")

    renamed, replaced = (alone("sort-bar") for _ in range(2))
    compose.edit(renamed, {"action": "rename", "label": "Sort by", "to": "Sort"})
    compose.edit(
        replaced, {"action": "remove", "label": "Sort by"}, {"action": "add", "label": "Sort"}
    )
    assert labelled(renamed)["options"][0]["value"] == "relevance"
    assert labelled(replaced)["component"] == "TextField"


def test_a_renamed_item_keeps_its_facts_when_it_moves():
    state_id = alone("pricing-plans")
    name = part_of(state_id).spec.fields[0]
    edit = {"target": "option", "field": name.label}
    compose.edit(state_id, edit | {"action": "rename", "label": name.options[0], "to": "Solo"})
    prices = re.findall(r"\$\d+", page(state_id))
    compose.edit(state_id, edit | {"action": "move", "label": "Solo"})
    assert re.findall(r"\$\d+", page(state_id)) == [*prices[1:], prices[0]]


def test_a_new_button_does_not_share_a_renamed_one_s_event():
    state_id = alone("sign-in-form")
    compose.refine(state_id, 'rename the Sign in button to "Use SSO" and add a "Sign in" button')
    assert len(events_in(state_id)) == len({*events_in(state_id)}) == 3


def test_a_reworded_or_blank_button_stays_so():
    state_id = alone("hero", labels={"secondary": "", "button": "Go"})
    before = events_in(state_id)
    compose.edit(state_id, {"action": "rename", "target": "button", "label": "Go", "to": "Run"})
    assert (events_in(state_id), len(before), ">Run<" in page(state_id)) == (before, 1, True)


@pytest.mark.parametrize(
    ("name", "edit", "kept"),
    [
        ("message-thread", {"action": "rename", "label": "Text", "to": "Body"}, "order left yet"),
        (
            "task-list",
            {"action": "add", "label": "Name", "part": "task-list"},
            "Draft the launch post",
        ),
        ("cart-summary", {"action": "add", "label": "Total"}, "$116.64"),
    ],
)
def test_a_field_does_not_overwrite_other_data(name, edit, kept):
    compose.edit(state_id := alone(name), edit)
    assert kept in page(state_id)


def test_a_field_that_is_no_longer_a_choice_has_no_options():
    compose.edit(
        state_id := alone("slot-picker"), {"action": "retype", "label": "Time", "type": "time"}
    )
    with pytest.raises(Problem, match="has no options"):
        compose.edit(
            state_id, {"action": "remove", "target": "option", "field": "Time", "label": "09:00"}
        )


def test_a_removed_item_does_not_come_back():
    compose.refine(state_id := alone("pricing-plans"), "remove Starter")
    compose.edit(state_id, {"action": "retype", "label": "Name", "type": "text"})
    for edit in ({"action": "remove"}, {"action": "retype", "type": "slider"}):
        with pytest.raises(Problem, match="names the items"):
            compose.edit(state_id, edit | {"label": "Name"})
    assert ("Starter" in page(state_id), "Pro" in page(state_id)) == (False, True)


def test_a_choice_starts_as_its_option_s_value_and_keeps_it_when_retyped():
    state_id = alone(
        "delivery-options", spec={"fields": [{"label": "Method", "value": "Express, $9"}]}
    )
    assert data_of(state_id)["method"] == ["express-9"]
    state_id = alone("delivery-options")
    compose.edit(state_id, {"action": "retype", "label": "Method", "type": "multi_choice"})
    (method,) = (one for one in drawn_in(state_id) if "options" in one)
    assert (method["variant"], method["options"][1]["value"]) == ("multipleSelection", "express-9")
    assert data_of(state_id)["method"] == ["standard-free"]


@pytest.fixture
def own_chunk(tmp_path):
    def text(content):
        return {"component": "Text", "text": content}

    def button(event):
        return {"component": "Button", "child": text("Apply"), "action": {"event": {"name": event}}}

    row = {"component": "Row", "children": [text({"path": "id"}), text({"path": "price"})]}
    speeds = [{"label": "Fast", "value": "f"}, {"label": "Slow", "value": "s"}]
    children = [
        {"component": "TextField", "label": "Zip", "value": {"path": "/zip-code"}},
        {
            "component": "ChoicePicker",
            "label": "Speed",
            "value": {"path": "/to/speed"},
            "options": speeds,
        },
        button("coupon"),
        button("gift"),
        {"component": "List", "children": {"path": "/rows", "template": row}},
    ]
    rows = [{"id": one, "price": f"${n}"} for n, one in enumerate([1, 2, 2], 1)]
    data = {"zip-code": "1", "to": {"speed": ["f"]}, "rows": rows}
    entry = chunk("mine", root={"component": "Column", "children": children}, data=data)
    assert harvest(folder_of(tmp_path / "mine", entry), dry_run=False, strict=False).written
    return alone("mine")


def test_a_user_s_chunk_keeps_its_paths_and_its_twins(own_chunk):
    compose.edit(
        own_chunk,
        {"action": "retype", "label": "Zip", "type": "checkbox"},
        {"action": "remove", "target": "option", "field": "Speed", "label": "Fast"},
        {"action": "remove", "target": "option", "field": "Id", "label": "1"},
    )
    data = data_of(own_chunk)
    assert (data["zip-code"], data["to"]) == (False, {"speed": []})
    assert [row["price"] for row in data["rows"]] == ["$2", "$3"]
    assert events_in(own_chunk) == ["coupon", "gift"]


def test_an_edit_to_one_of_two_twins_is_refused(own_chunk):
    with pytest.raises(Problem, match="more than one button 'Apply'"):
        compose.edit(own_chunk, {"action": "remove", "target": "button", "label": "Apply"})


def sent_by(state_id, event):
    events = (one["action"]["event"] for one in drawn_in(state_id) if "action" in one)
    return next(one for one in events if one["name"] == event).get("context")


@pytest.mark.parametrize("name", ["table", "list", "cards"])
def test_an_item_s_button_says_which_item(name):
    fields = [{"label": "Photo", "type": "image"}, "Code", {"label": "Open", "type": "button"}]
    state_id = alone(name, spec={"fields": fields})
    assert sent_by(state_id, "open") == {"code": {"path": "code"}}


def test_a_button_that_is_added_to_stock_items_says_which_item():
    state_id = alone("order-list")
    added = {"action": "add", "label": "Refund", "type": "button", "part": "order-list"}
    compose.edit(state_id, added)
    assert sent_by(state_id, "refund")["number"] == {"path": "number"}


def test_the_button_under_tabs_sends_what_was_typed_in_them():
    tabs = [{"label": "You", "options": ["Name"]}, {"label": "Work", "options": ["Role"]}, "Log"]
    state_id = alone("tabs", spec={"fields": tabs, "actions": ["Save"]})
    assert [*sent_by(state_id, "save")] == ["you_name", "work_role"]
