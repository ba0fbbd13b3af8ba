import json
from pathlib import Path

import pytest

import eitherway as ew
from eitherway.apps import compose
from eitherway.apps.compose import _issues, _serving
from eitherway.apps.compose._engines import registry
from eitherway.plugin import Problem
from tests.support.compose import UNUSUAL, assembly, component, edit, located, specs, texts
from tests.support.decisions import records, router
from tests.support.processes import eitherway
from tests.support.server import Hangs, Says, answer, closed_port, error

DESIGN = {"components": [component("root", "Text", text={"path": "/a"})], "data": {"a": "Hi"}}


def reported():
    return [(one["reporter"], one["title"].partition(":")[0]) for one in _issues.read_all()[0]]


def last_message(server):
    return server.requests[-1].body["messages"][-1]["content"]


def slots(result):
    return {name: [p["chunk"] for p in held] for name, held in result["plan"]["slots"].items()}


def test_a_match_calls_no_model_and_a_conversation_changes_no_answer(server):
    turns = [compose.generate(i, conversation_id="c") for i in ("login", "pricing page", "login")]
    assert [turn["match"] for turn in turns] == ["sign-in", "pricing", "sign-in"]
    assert turns[0]["messages"] == turns[2]["messages"]
    assert [turn["strategy"] for turn in turns[2]["turns"]] == ["composition-match"] * 3
    one = compose.generate("a cookie banner", engine="chunk-zettel")
    assert (one["strategy"], one["match"], server.requests) == ("chunk-match", "cookie-banner", [])
    assert [(r["decision"], r["rule"], r["score"] >= 40) for r in records()[2:]] == [
        *(
            ("compose.zettel", "composition-match", True),
            ("compose.chunk-zettel", "chunk-match", True),
        )
    ]


@pytest.mark.parametrize(
    ("engine", "made", "failed"),
    [
        ("zettel", "composition-synthesized", "synthesis-failed"),
        ("chunk-zettel", "chunk-synthesized", "chunk-failed"),
    ],
)
def test_the_labels_of_a_weak_match(server, monkeypatch, engine, made, failed):
    def ask(reply=None, **options):
        server.replies(reply)
        result = compose.generate(UNUSUAL, engine=engine, **options)
        assert (len(result["candidates"]), result["candidates"][0]["id"]) == (30, "comment-thread")
        assert bool(result["messages"]) == (result["strategy"] == made) != bool(result["detail"])
        assert bool(result["draft"]) != bool(result["messages"])
        return result["strategy"]

    assert [ask(Says("No.")), ask(error(500)), ask(Hangs(), deadline=0.2)] == [failed] * 3
    assert reported() == [("auto", failed)] * 3
    monkeypatch.setenv("OPENAI_BASE_URL", closed_port())
    assert ask() == "fragment-candidates"
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert ask(assembly()) == made
    monkeypatch.delenv("EITHERWAY_MODEL")
    assert (ask(), len(reported())) == ("fragment-candidates", 3)


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        (assembly("coment-thread"), "The screen is empty"),
        (assembly("sign-in", "Name"), "There is no chunk 'sign-in'"),
    ],
)
def test_a_faulty_plan_goes_back_once(server, wrong, complaint):
    server.replies(wrong)
    assert (compose.generate(UNUSUAL)["strategy"], len(server.requests)) == ("synthesis-failed", 2)
    server.replies(wrong, assembly("detail", "Serves", "Serves", "Time"))
    result = compose.generate(UNUSUAL)
    assert complaint in last_message(server)
    assert specs(result["plan"]) == {"detail": ["Serves", "Time"]}
    assert compose.validate(result["messages"]) == []


def test_the_model_corrects_a_draft_and_what_it_keeps_keeps_its_type(server):
    server.replies(assembly("form", "name", "Mood", "Age"))
    result = compose.generate(
        "a pet form with name, a mood dropdown (calm, wild) and a join button"
    )
    assert '"fields": ["Name", "Mood"]' in last_message(server)
    assert result["plan"]["slots"]["main"][0]["spec"] == {
        "title": "Recipe",
        "fields": [
            {"label": "Name"},
            {"label": "Mood", "type": "choice", "options": ["calm", "wild"]},
            {"label": "Age"},
        ],
        "actions": ["Join"],
    }


def test_the_prompt_is_short_and_mostly_constant_and_its_answer_is_cached(server):
    server.replies(assembly("table", "Carrier"))
    intents = ("a table of parcels", "a recipe page", "a table of parcels")
    results = [compose.generate(intent) for intent in intents]
    sent = [request.body["messages"] for request in server.requests]
    (system, first), (marked, second) = sent  # The second is long enough for a cache breakpoint.
    assert marked["content"][0]["text"] == system["content"]
    assert first["content"].startswith(second["content"][: len(second["content"]) // 2])
    assert len(str(sent[1])) < 2600
    assert (results[2]["plan"], records()[-1]["reason"]) == (results[0]["plan"], "cached")


def test_the_embedded_model_plans_a_screen_inside_the_default_deadline(embedded_model):
    ew.configure(model=embedded_model)
    result = compose.generate("a table of parcels with carrier, weight and status")
    assert (result["strategy"], result["detail"]) == ("composition-synthesized", None)
    assert compose.validate(result["messages"]) == []


def test_a_caller_s_plan_is_checked_the_same_way(server):
    def planned(**main):
        return compose.generate("Mine", plan={"page": "card-page", "slots": {"main": main}})

    result = planned(chunk="text-field", labels={"value": "Pet's name"})
    assert (result["strategy"], texts(result)[-1]) == ("chunk-planned", "Pet's name")
    for wrong, complaint in [
        ({"chunk": "kpi-cards"}, "takes a block"),
        ({"chunk": "text-field", "labels": {"value": ""}}, "TextField has no label"),
        ({"chunk": "text-field", "labels": {"name": "x"}}, "no label 'name'. It has value"),
        ({}, "slots.main.0.chunk: Field required"),
    ]:
        with pytest.raises(Problem, match=complaint):
            planned(**wrong)
    assert server.requests == []


@pytest.mark.parametrize(
    ("change", "main"),
    [
        (edit("append", chunk="notice"), ["sign-in-form", "social-sign-in", "notice"]),
        (edit("remove", chunk="social-sign-in"), ["sign-in-form"]),
        (
            edit("rebind", chunk="code-entry", instead_of="sign-in-form"),
            ["code-entry", "social-sign-in"],
        ),
        (edit("append", chunk="form", fields=["Team"]), ["sign-in-form", "social-sign-in", "form"]),
        (edit("reword", chunk="sign-in-form", button="Go"), ["sign-in-form", "social-sign-in"]),
        (
            edit("replace_page", "page", "aside-page"),
            ["sign-in-form", "social-sign-in", "prompt-link"],
        ),
    ],
)
def test_a_refinement_sends_only_updates(server, change, main):
    first = compose.generate("login")
    server.replies(located("main", "page"), change)
    second = compose.refine(first["state_id"], "Change it")
    assert (second["strategy"], slots(second)["main"], reported()) == ("chunk-iterated", main, [])
    assert "createSurface" not in json.dumps(second["messages"])
    assert len(texts(second)) < len(texts(first)) / 2
    whole = _serving.dump_state(first["state_id"])["messages"]
    assert compose.render_html(first["messages"] + second["messages"]) == compose.render_html(whole)


def test_a_failed_refinement_leaves_the_state_usable_and_later_ones_know_the_turns(server):
    state_id = compose.generate("login")["state_id"]
    before = _serving.dump_state(state_id)
    server.replies(located("side"), located("main"), edit("remove"))
    failed = compose.refine(state_id, "Remove it all")
    assert (failed["strategy"], failed["messages"], len(server.requests)) == ("chunk-failed", [], 4)
    assert _serving.dump_state(state_id) == before
    for intent, title in (("Call it Enter", "Enter"), ("Now in French", "Entrer")):
        server.replies(located("page"), edit("reword", "page", title=title))
        assert texts(compose.refine(state_id, intent)) == [title]
    assert "- login\n- Call it Enter\nNew request: Now in French" in last_message(server)


def test_a_chunk_that_is_used_twice_keeps_its_own_data(server):
    fields = [
        {"chunk": "text-field", "labels": {"value": label}} for label in ("Name", "Card", "Age")
    ]
    first = compose.generate("Mine", plan={"page": "card-page", "slots": {"main": fields}})
    for gone, left in (("text-field#3", ["Name", "Card"]), ("text-field", ["Card"])):
        server.replies(located("main"), edit("remove", chunk=gone))
        assert texts(compose.refine(first["state_id"], "Fewer")) == [None]  # Only the slot changes.
        assert [text for text in texts(_serving.dump_state(first["state_id"])) if text] == left


def test_the_model_is_offered_the_nearest_screen_s_parts_and_the_staples():
    def offered(intent):
        return {one["id"] for one in compose.generate(intent, engine="chunk-zettel")["candidates"]}

    assert {"stack-page", "form", "text-field", "submit-button"} <= offered("rsvp for a wedding")
    assert {"slot-picker", "aside-page"} <= offered("book a table")


def test_an_edit_outside_the_located_slots_is_reported_and_not_applied(server):
    first = compose.generate("checkout")
    wanted = {"action": "append", "slot": "aside", "chunk": "promo-code"}
    stray = {"action": "remove", "slot": "main", "chunk": "payment-form"}
    server.replies(located("aside"), answer({"edits": [stray]}))
    failed = compose.refine(first["state_id"], "Tidy it")
    assert (failed["strategy"], failed["messages"]) == ("chunk-failed", [])
    server.replies(located("aside"), answer({"edits": [wanted, stray]}))
    result = compose.refine(first["state_id"], "add a promo code")
    assert slots(result) == slots(first) | {"aside": [*slots(first)["aside"], "promo-code"]}
    assert "main was not applied" in result["detail"]
    assert reported() == [("auto", "scope drift")] * 2


@pytest.mark.parametrize("action", ["rebind", "remove"])
def test_an_edit_that_names_no_chunk_cannot_clear_a_slot_of_several(server, action):
    state_id = compose.generate("checkout")["state_id"]
    server.replies(located("main"), edit(action, chunk="promo-code" if action == "rebind" else ""))
    result = compose.refine(state_id, "add a promo code")
    assert (result["strategy"], "Name the one" in result["detail"]) == ("chunk-failed", True)


def test_undo_goes_back_one_refinement_at_a_time(server):
    first = compose.generate("login")
    sent, pages = first["messages"], [compose.render_html(first["messages"])]
    for change in (edit("remove", chunk="social-sign-in"), edit("append", chunk="notice")):
        server.replies(located("main"), change)
        sent += compose.refine(first["state_id"], "Change it")["messages"]
        pages.append(compose.render_html(sent))
    for page in pages[1::-1]:
        undone = compose.undo(first["state_id"])
        sent += undone["messages"]
        assert compose.render_html(sent) == page
    assert [turn["intent"] for turn in undone["turns"]] == ["login"]
    with pytest.raises(Problem, match="nothing to undo"):
        compose.undo(first["state_id"])


def test_the_latest_64_states_are_kept():
    used, unused = (compose.generate("login")["state_id"] for _ in range(2))
    for _ in range(63):
        assert compose.refine(used, "Anything")["strategy"] == "fragment-candidates"
        compose.generate("login")
    assert _serving.dump_state(used)["turns"][0]["intent"] == "login"
    with pytest.raises(Problem, match="Compose again"):
        compose.refine(unused, "Anything")


def test_free_form_is_repaired_once_and_thinks_unless_that_is_off(server, monkeypatch):
    monkeypatch.setenv("EITHERWAY_MODEL", "anthropic:test")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    server.replies(answer(DESIGN | {"data": {}}), answer(DESIGN))
    result = compose.generate("login", engine="free-form")
    assert (result["strategy"], compose.validate(result["messages"])) == ("free-form-generated", [])
    assert "'/a' points at no data" in last_message(server)
    assert server.requests[0].body["thinking"]["budget_tokens"] == 4000
    monkeypatch.setenv("EITHERWAY_THINKING", "0")
    server.replies(answer(DESIGN | {"data": {}}))
    failed = compose.generate("login", engine="free-form")
    assert (failed["strategy"], failed["messages"]) == ("free-form-failed", [])
    assert "thinking" not in server.requests[-1].body


def test_a_new_engine_reports_unasked_and_only_eval_silences_it(monkeypatch):
    def new(job):
        with ew.testing.force_failure("invalid"):
            return registry.EngineResult("synthesis-failed", router()(job.intent))

    monkeypatch.setitem(registry.ENGINES, "new", new)
    _serving.generate("Anything", "new", evaluating=True)
    assert reported() == []
    compose.generate("Anything", engine="new")
    assert reported() == [("auto", "synthesis-failed")]


def test_a_long_trace_goes_beside_its_record(tmp_path):
    (tmp_path / "trace.json").write_text(json.dumps({"log": "x" * 200_000}))
    asked = ["compose", "report", "../Slow\x1b", "--severity", "blocker", "--owner", "retrieval"]
    record = json.loads(eitherway(*asked, "--trace", tmp_path / "trace.json", "--json").stdout)
    beside = Path(record["file"]).with_suffix(".trace.json")
    assert ("trace" not in record, len(json.loads(beside.read_text())["log"])) == (True, 200_000)
    assert _issues.report({"a": 1}, reporter="llm", title="Small", severity="nit")["trace"] == {
        "a": 1
    }
    listed = eitherway("compose", "issues", "--severity", "drift").stdout
    assert (r"../Slow\x1b" in listed, "Small" in listed) == (True, False)


def test_the_command(tmp_path):
    page = tmp_path / "page.html"
    made = json.loads(eitherway("compose", "generate", "login", "--html", page, "--json").stdout)
    assert (made["strategy"], "Forgot password?" in page.read_text()) == ("composition-match", True)
    assert (
        "not written" in eitherway("compose", "generate", "a pinball game", "--html", page).stderr
    )
    assert "Forgot password?" in page.read_text()
    drafted = eitherway("compose", "generate", "a login page with a captcha", "--html", page)
    assert "Missing: Captcha" in drafted.stdout
    assert "A draft, built from the words of the request" in page.read_text()
    refused = eitherway("compose", "generate", "login", "--engine", "zetel")
    assert (refused.returncode, "Use one of: " in refused.stderr) == (2, True)
