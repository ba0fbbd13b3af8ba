"""Typed edits, edits in words, and kept screens."""

import re

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus import keeping
from eitherway.apps.compose._corpus.entries import Placement, Plan
from eitherway.apps.compose._corpus.library import shipped_entries
from eitherway.apps.compose._corpus.plans import single_chunk_plan
from eitherway.apps.compose._serving import dump_state
from eitherway.plugin import Problem
from tests.support.compose import built, specs
from tests.support.screens import drawn_in, opened, page, part_of, stock

SCREENS = [entry for entry in shipped_entries().values() if entry.plan]
CHUNKS = [entry.id for entry in shipped_entries().values() if entry.kind in ("panel", "block")]
SHIFT = {"label": "Shift", "options": ["Day", "Late"]}


def outline(state_id):
    spec = part_of(state_id).spec
    fields = [" ".join(filter(None, [f.label, f.type, *f.options])) for f in spec.fields]
    return "; ".join([spec.title, *fields, *spec.actions])


def test_a_field_can_be_added_to_every_stock_screen():
    for screen in SCREENS:
        state_id = opened(screen.plan.model_dump())
        label = "Fax" if screen.id == "booking" else "Phone"  # That one has a phone.
        assert compose.refine(state_id, f"add a {label.lower()} field")["plan"], screen.id
        assert label in page(state_id), screen.id


@pytest.mark.exhaustive
@pytest.mark.parametrize("chunk", CHUNKS)
def test_every_stock_chunk_can_be_edited_and_put_back(chunk):
    state_id = opened(single_chunk_plan(chunk).model_dump())
    before, part = page(state_id), part_of(state_id)
    edits = [{"action": "add", "label": "Zebra", "position": 0}]
    edits += [{"action": "add", "target": "button", "label": "Yak"}]
    edits += [{"action": "rename", "target": "title", "to": "Xerus"}]
    if part.spec.fields:
        edits += [{"action": "rename", "label": part.spec.fields[-1].label, "to": "Walrus"}]
    compose.edit(state_id, *(one | {"part": chunk} for one in edits))
    after = page(state_id)
    assert all(one.get("to", one.get("label")) in after for one in edits)
    if part.spec.fields:
        compose.edit(state_id, {"action": "remove", "label": "Zebra"})
        assert "Zebra" not in page(state_id)
    while len(dump_state(state_id)["turns"]) > 1:
        compose.undo(state_id)
    assert page(state_id) == before


@pytest.mark.parametrize("chunk", CHUNKS)
def test_a_stock_chunk_s_own_spec_draws_the_same_words(chunk):
    state_id = opened(single_chunk_plan(chunk).model_dump())
    same = Plan(page="plain-page", slots={"main": (Placement(chunk=chunk, spec={}),)})
    words = [
        re.sub(r"<[^>]*>", " ", page(one)).split() for one in (state_id, opened(same.model_dump()))
    ]
    assert words[0] == words[1]


def test_a_fragment_is_edited_with_its_chunk_and_keeps_its_data():
    def inputs():
        return {one["label"]: one["value"]["path"] for one in drawn_in(state_id) if "label" in one}

    state_id = opened(single_chunk_plan("cart-summary").model_dump())
    before = inputs()
    compose.edit(state_id, {"action": "add", "label": "Note", "position": 0})
    compose.refine(state_id, "rename promo code to Voucher and rename the apply button to Use")
    assert inputs()["Voucher"] == before["Promo code"]
    assert all(words in page(state_id) for words in (">Use<", ">Total<", ">Summary<", "$116.64"))


def test_a_stock_form_s_button_sends_the_fields_that_it_has_now():
    state_id = opened(single_chunk_plan("contact-form").model_dump())
    compose.refine(state_id, "add a phone field after email and remove subject")
    (event,) = (one["action"]["event"] for one in drawn_in(state_id) if "action" in one)
    assert (event["name"], {*event["context"]}) == (
        "send_message",
        {"name", "email", "phone", "message"},
    )
    assert [one["label"] for one in drawn_in(state_id) if "label" in one] == [
        "Name",
        "Email",
        "Phone",
        "Message",
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Add a Night option to the shift dropdown", "T; Phone; Shift Day Late Night; Submit"),
        ("add Night to shift", "T; Phone; Shift Day Late Night; Submit"),
        ("rename phone to Mobile and remove shift", "T; Mobile text; Submit"),
        ('rename phone to "Home and work"', "T; Home and work text; Shift Day Late; Submit"),
        ("remove the Late option from shift", "T; Phone; Shift Day; Submit"),
        ("move shift before phone", "T; Shift Day Late; Phone; Submit"),
        ("make phone a checkbox", "T; Phone checkbox; Shift Day Late; Submit"),
        ("change the title to Rota", "Rota; Phone; Shift Day Late; Submit"),
        ("rename the submit button to Join", "T; Phone; Shift Day Late; Join"),
        ("add a cancel button before submit", "T; Phone; Shift Day Late; Cancel; Submit"),
        ("add a size dropdown (S1, M1)", "T; Phone; Shift Day Late; Size choice S1 M1; Submit"),
    ],
)
def test_an_edit_in_words(words, expected):
    state_id = opened(built("form", title="T", fields=["Phone", SHIFT]))
    assert compose.refine(state_id, words)["strategy"] == "chunk-iterated"
    assert outline(state_id) == expected


@pytest.mark.parametrize(
    "words",
    [
        "add a required email field",
        "add another field",
        "add name and age fields",
        "add an email field unless there is one",
        "add an email field at the very top in red",
        "rename phone to something friendlier",
        "rename phone to Mobile and make it bigger",
        "rename phone to Mobile, then tidy up",
        "remove everything but phone",
        "remove phone and fax",
        "do not remove phone",
        "remove the phone button",
        "make the title bigger",
        "add a phone field",
        "add Night to phone",
        "add a notes field to shift",
    ],
)
def test_what_is_not_understood_in_full_changes_nothing_and_says_why(words):
    state_id = opened(built("form", title="T", fields=["Phone", SHIFT]))
    result = compose.refine(state_id, words)
    assert (result["plan"], outline(state_id)) == (None, "T; Phone; Shift Day Late; Submit")
    assert any(hint in result["detail"] for hint in ("say it like", "already has", "no options"))


@pytest.mark.parametrize(
    ("chunk", "words", "is_added"),
    [
        ("table", "add a Zone column", True),
        ("table", "add a Zone field", True),
        ("table", "add a Zone checkbox", True),
        ("table", "add a Zone tab", False),
        ("table", "add a Zone step", False),
        ("table", "add a Zone figure", False),
        ("table", "add a Zone dropdown", False),
        ("table", "add a search box", False),
        ("tabs", "add a Zone tab", True),
        ("tabs", "add a Zone column", False),
        ("tabs", "add a Zone field", False),
        ("tabs", "add a Zone field after One", False),
        ("tabs", "make One a checkbox", False),
        ("steps", "add a Zone step", True),
        ("steps", "add a Zone checkbox", False),
        ("board", "add a Zone column", True),
        ("board", "add a Zone field", False),
        ("figures", "add a Zone figure", True),
        ("chart", "add a Zone field", False),
        ("navigation", "add a Zone field", False),
        ("form", "add a Zone column", False),
    ],
)
def test_what_is_added_in_words_is_drawn_as_what_it_was_called(chunk, words, is_added):
    state_id = opened(built(chunk, fields=["One", "Two"]))
    result = compose.refine(state_id, words)
    assert specs(dump_state(state_id)["plan"]) == {chunk: ["One", "Two", *["Zone"] * is_added]}
    assert bool(result["plan"]) == is_added


@pytest.mark.parametrize(
    ("screen", "words", "home"),
    [
        ("checkout", "add a CVV field", "payment-form"),
        ("checkout", "add a card PIN field", "payment-form"),
        ("checkout", "add a phone field", "address-form"),
        ("checkout", "add a phone field to the payment form", "payment-form"),
        ("checkout", "add a Gift checkbox to delivery", "delivery-options"),
        ("checkout", "add a phone field to the basement", None),
        ("checkout", "add a phone field to the form", None),
        ("settings", "add an SMS checkbox", "notification-settings"),
        ("settings", "add a display name field", "account-settings"),
        ("pricing", "add a Seats column to the plans", "pricing-plans"),
    ],
)
def test_among_several_parts_a_new_field_joins_the_one_that_it_is_about(screen, words, home):
    plan = compose.refine(stock(screen), words)["plan"]
    edited = [chunk for chunk, fields in specs(plan).items() if fields] if plan else [None]
    assert edited == [home]


def test_a_field_for_a_stock_list_beside_a_form_is_not_put_on_every_line():
    state_id = compose.generate("a contact page")["state_id"]
    assert compose.refine(state_id, "add a phone field to contact details")["plan"] is None


def test_typed_edits_are_made_together_or_not_at_all():
    state_id = opened(built("form", fields=["Name", "Phone"]))
    with pytest.raises(Problem, match=r"no field 'Fax'\. It has Phone"):
        compose.edit(state_id, *({"action": "remove", "label": one} for one in ("Name", "Fax")))
    with pytest.raises(Problem, match="That is no edit"):
        compose.edit(state_id, {"action": "paint"})
    assert specs(dump_state(state_id)["plan"]) == {"form": ["Name", "Phone"]}


@pytest.mark.parametrize("labels", [["名前", "電話", "住所"], ["C", "C#", "C++"], ["1", "2", "3"]])
def test_a_key_stays_with_its_field(labels):
    def paths():
        return {one["label"]: one["value"]["path"] for one in drawn_in(state_id) if "label" in one}

    state_id = opened(built("form", fields=labels))
    before = paths()
    compose.edit(state_id, {"action": "remove", "label": labels[0]})
    assert paths() == {label: before[label] for label in labels[1:]}


def data_changes(result):
    updates = (one.get("updateDataModel") for one in result["messages"])
    return {one["path"]: one["value"] for one in updates if one}


def test_a_word_that_may_mean_an_input_does_not_reach_an_unlabelled_value():
    assert compose.refine(stock("checkout"), "remove name")["plan"] is None
    assert compose.refine(stock("cart"), "remove price")["plan"]


@pytest.mark.parametrize(("kind", "drawn"), [("text", 'value="2"'), ("date", 'type="date"')])
def test_a_retyped_input_of_an_item_is_still_an_input(kind, drawn):
    compose.edit(state_id := stock("cart"), {"action": "retype", "label": "Quantity", "type": kind})
    assert (page(state_id).count("Quantity"), drawn in page(state_id)) == (2, True)


def test_a_new_column_leaves_what_was_typed_in_the_rows():
    result = compose.edit(
        state_id := stock("cart"), {"action": "add", "label": "Size", "part": "cart-items"}
    )
    assert [*data_changes(result)] == ["/cart-items/items/0/size", "/cart-items/items/1/size"]
    assert "Small" in page(state_id)


def test_a_renamed_option_stays_chosen():
    assert data_changes(compose.refine(stock("settings"), "rename System to Auto")) == {}
    state_id = opened(built("form", fields=[SHIFT | {"value": "Late"}]))
    assert data_changes(compose.refine(state_id, "rename Late to Night")) == {
        "/form/shift": ["Night"]
    }


@pytest.mark.parametrize(
    ("screen", "words", "order"),
    [
        ("checkout", "add a state field after City", "City State Postcode"),
        ("checkout", "add a Back button", "Total Place Back"),
        ("order-history", "add a Cancel button", "Cancel Previous"),
        ("settings", "can you add a French option to Language?", "Deutsch French"),
        ("cart", "rename the Remove button to Bin", "Quantity Bin Summary"),
    ],
)
def test_an_addition_goes_where_it_belongs(screen, words, order):
    assert compose.refine(state_id := stock(screen), words)["plan"]
    assert re.search(">" + ".*>".join(order.split()), page(state_id), re.DOTALL)
    assert "Pending" not in page(state_id)


def test_an_item_s_button_is_a_button_to_a_typed_edit():
    edit = {"action": "rename", "target": "button", "label": "Remove", "to": "Bin"}
    compose.edit(state_id := stock("cart"), edit)
    assert page(state_id).count(">Bin<") == 2


def test_a_stock_chunk_can_lose_its_last_input_and_get_another():
    compose.refine(state_id := stock("cart"), "remove promo code and remove the Apply button")
    assert ("Promo" in page(state_id), "Subtotal" in page(state_id)) == (False, True)
    compose.edit(state_id, {"action": "add", "label": "Note", "part": "cart-summary"})
    assert ("Promo" in page(state_id), "Note" in page(state_id)) == (False, True)


def test_a_label_is_found_without_its_punctuation():
    compose.refine(state_id := stock("sign-in"), "remove forgot password")
    assert "Forgot" not in page(state_id)


def test_a_kept_screen_is_found_by_its_name():
    kept = [
        compose.keep("a contact page", built("form", fields=["Fax", name]), name=f"{name} desk")
        for name in ("Sales", "Press")
    ]
    keeping.rename(kept[1], "Helpline")
    found = [compose.generate(name) for name in ("sales desk", "Helpline")]
    assert [(one["match"], one["missing"]) for one in found] == [(kept[0], []), (kept[1], [])]


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_kept_screen_s_name_stands_for_its_subject_and_for_no_part(is_renamed):
    request = "a volunteer form with name, phone and shift"
    first, second = (compose.keep(request, built("form", fields=["Name", one])) for one in "AB")
    keeping.delete(second)
    if is_renamed:
        keeping.rename(first, request := "Helpers with phone and shift")
    found = compose.generate(request)
    assert (found["match"], found["missing"]) == (first, ["Phone", "Shift"])


@pytest.mark.parametrize(
    ("kind", "shown"), [("date", "2026-05-04"), ("time", "08:15"), ("datetime", "2026-05-04T08:15")]
)
def test_a_date_input_shows_its_value(kind, shown):
    field = {"label": "When", "type": kind, "value": "2026-05-04T08:15:00"}
    assert f'value="{shown}"' in page(opened(built("form", fields=[field])))


def test_kept_screens_have_names_and_none_destroys_another():
    first, second = (compose.keep("Contact", built("form", fields=[one])) for one in "AB")
    names = {key: one.description for key, one in keeping.kept_screens().items()}
    assert names == {first: "Contact", second: "Contact (2)"}
    assert compose.generate("contact")["match"] == second
    keeping.rename(first, "Press")
    keeping.delete(second)
    assert [one.description for one in keeping.kept_screens().values()] == ["Press"]
    assert compose.generate("contact")["match"] == "contact"
    keeping.delete(first)
    assert keeping.kept_screens() == {}


def test_a_kept_screen_gives_its_fields_to_no_other_request():
    intent = "a volunteer form with name, phone and shift"
    compose.keep(intent, built("form", title="Volunteer form", fields=["Name", "Shift", "Age"]))
    assert compose.generate(intent)["missing"] == ["Phone"]
    other = compose.generate("a volunteer form with name and shift")
    assert specs(other["draft_plan"]) == {"form": ["Name", "Shift"]}
