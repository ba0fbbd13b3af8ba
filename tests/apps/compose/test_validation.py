import copy
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eitherway.apps import compose
from eitherway.apps.compose._corpus.library import shipped_entries
from eitherway.plugin import Problem
from tests.support.a2ui import official_examples
from tests.support.compose import built, component, messages

TEXT = component("t", "Text", text="Hello")


def root(kind, *others, data=None, **properties):
    return messages(component("root", kind, **properties), *others, **(data or {}))


def opens(url):
    return {"functionCall": {"call": "openUrl", "args": {"url": url}}}


def test_the_official_examples_pass_but_for_three_unlabelled_inputs():
    examples = official_examples()
    faults = {name: errors for name, one in examples.items() if (errors := compose.validate(one))}
    assert len(examples) == 43
    assert faults == {
        "06_music-player": ["progress: the Slider has no label."],
        "07_task-card": ["status-checkbox: the CheckBox has no label."],
        "19_software-purchase": ["period-picker: the ChoicePicker has no label."],
    }
    pages = {name: compose.render_html(examples[name]) for name in examples.keys() - faults}
    assert "$199.99" in pages["05_product-card"]  # From a formatCurrency call.


@pytest.mark.parametrize(
    ("given", "error"),
    [
        (root("Text"), "'text' is a required property"),
        (root("Chart"), "Unrecognized component type"),
        (root("Card", child="nobody"), "Dangling reference"),
        (root("Card", child="root"), "references itself"),
        (root("Text", TEXT, text="Hi"), "'t' is not reachable"),
        (messages(TEXT), "Missing root"),
        (root("Column", TEXT, TEXT, children=["t"]), "'t' is used twice"),
        (root("Text", text={"path": "/name"}), "'/name' points at no data"),
        (
            root("Text", text={"call": "formatString", "args": {"value": "${/who}"}}),
            "'/who' points",
        ),
        (
            root(
                "List",
                component("t", "Text", text={"path": "name"}),
                children={"componentId": "t", "path": "/rows"},
                data={"rows": [{"name": "a"}, {}]},
            ),
            "'name' points at no data",
        ),
        (
            root("List", TEXT, children={"componentId": "t", "path": "/n"}, data={"n": 1}),
            "not a list",
        ),
        (
            root(
                "List",
                component("t", "Image", url="javascript:void0"),
                children={"componentId": "t", "path": "/rows"},
                data={"rows": []},
            ),
            "not http(s)",
        ),
        (root("Text", text="Hi", size=9) + root("Divider")[-1:], "size"),
        (root("Image", url="file:///a") + root("Divider")[-1:], "not http(s)"),
        (root("Text", text={"path": "/a"}, data={"a": {}}), "more than one value"),
        (root("TextField", label=" "), "has no label"),
        (root("Row", children=[]), "is empty"),
        (root("Card", component("c", "Card", child="t"), TEXT, child="c"), "inside a Card"),
        (root("Image", url="data:image/png;base64,AA"), "not http(s)"),
        (root("Video", url={"path": "/u"}, data={"u": "file:///etc/passwd"}), "not http(s)"),
        (root("Button", TEXT, child="t", action=opens("javascript:alert(1)")), "not http(s)"),
        (root("Text", text="[go](JavaScript:alert(1))"), "not http(s)"),
        (root("Text", text="![a][r]\n\n[r]: //host/x.png"), "not http(s)"),
        (root("Text", text="x" * 2**20), "over the limit"),
        (root("Text", text="\ud83d"), "not plain JSON"),
        (root("Text", text="Hi")[1:], "created once"),
        ([m | {"version": "v0.8"} for m in root("Text", text="Hi")], '"v0.9"'),
        ([], "Give a list"),
    ],
)
def test_a_fault_is_named(given, error):
    assert error in " ".join(compose.validate(given))
    with pytest.raises(Problem, match="not valid"):
        compose.render_html(given)


@pytest.mark.parametrize("a2ui", ["0.9.1", "1.0"])
def test_every_shipped_screen_and_its_refinement_are_valid_in_a_later_version(a2ui):
    for entry in (entry for entry in shipped_entries().values() if entry.plan):
        sent = compose.generate(entry.id, a2ui=a2ui)
        plan = built("figures", "stack-page", fields=["Cost"])
        updates = compose.refine(sent["state_id"], "Swap", plan=plan)["messages"]
        assert {message["version"] for message in sent["messages"] + updates} == {f"v{a2ui}"}
        assert compose.validate(sent["messages"]) == []
    assert re.search(r"<h3[^>]*>\$1,240</h3>", compose.render_html(sent["messages"] + updates))


def test_the_official_examples_of_1_0_pass_but_for_unlabelled_inputs():
    # The JavaScript library has since renamed `checks`, and the Python one has not.
    examples = {
        name: one for name, one in official_examples("v1_0").items() if "@checks" not in str(one)
    }
    faults = {name: errors for name, one in examples.items() if (errors := compose.validate(one))}
    assert len(examples) - len(faults) >= 35
    assert [e for errors in faults.values() for e in errors if "has no label" not in e] == []
    assert "$199.99" in compose.render_html(examples["product-card"])


def test_1_0_s_own_messages_and_faults():
    create, data, update = compose.generate("login", a2ui="1.0")["messages"]
    inline = {
        "components": update["updateComponents"]["components"],
        "dataModel": data["updateDataModel"]["value"],
    }
    whole = create | {"createSurface": create["createSurface"] | inline}
    assert compose.render_html([whole]) == compose.render_html([create, data, update])

    def call(url):
        function = {
            "@call": "openUrl",
            "catalogId": create["createSurface"]["catalogId"],
            "args": {"url": url},
        }
        return {
            "version": "v1.0",
            "callRendererFunction": {"functionCallId": "1", "callFunction": function},
        }

    old = compose.generate("login")["messages"]
    unbound = update | {
        "updateComponents": {
            "surfaceId": "sign-in",
            "components": [component("root", "Text", text={"@path": "/a"})],
        }
    }
    assert compose.validate([whole, call("https://example.com")]) == []
    for faulty, error in [
        ([whole, call("javascript:x")], "not http(s)"),
        ([create, *old[1:]], "created in v1.0"),
        ([create, data, old[2] | {"version": "v1.0"}], "variant"),
        ([create, unbound], "points at no data"),
    ]:
        assert error in " ".join(compose.validate(faulty))
    with pytest.raises(Problem, match="no A2UI '2'"):
        compose.generate("login", a2ui="2")


def test_an_update_may_drop_a_child():
    first = root("Column", TEXT, component("u", "Text", text="Bye"), children=["t", "u"])
    update = root("Column", children=["u"])[-1]
    assert compose.validate([*first, update]) == []
    assert "Hello" not in compose.render_html([*first, update])


def test_a_small_surface_that_draws_without_end_is_refused():
    levels = [component(f"n{n}", "Row", children=[f"n{n + 1}"] * 9) for n in range(9)]
    bomb = root("Card", *levels, component("n9", "Divider"), child="n0")
    assert "draws over 20,000" in compose.validate(bomb)[0]


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "root", "/", "t", "Card"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["path", "call", "args", "id", "child"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@given(st.data(), junk)
def test_damage_anywhere_gives_errors_or_a_page_and_never_a_crash(data, value):
    damaged = copy.deepcopy(compose.generate("shopping cart")["messages"])
    holder, key = damaged, data.draw(st.integers(0, 2))
    for _ in range(data.draw(st.integers(0, 6))):
        if (inner := holder[key]) and isinstance(inner, dict | list):
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            holder, key = inner, data.draw(st.sampled_from(keys))
    holder[key] = value
    assert compose.validate(damaged) or "<main>" in compose.render_html(damaged)
