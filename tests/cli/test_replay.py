import asyncio
import json

import pytest

import eitherway as ew
from eitherway._batch.target import load
from eitherway._store import feedback
from eitherway.testing import force_answer
from tests.support.decisions import on_store, records
from tests.support.processes import eitherway

RULE = """
import eitherway as ew

@ew.decision(prompt="Is it rude?")
def is_rude(text: str) -> bool:
    return False

@ew.decision(prompt="Route it.")
def route(text: str) -> ew.Ruling[str | None]:
    print("noise", is_rude(text).value)
    for word, ruling in {%s}.items():
        if word in text:
            return ruling
    return ew.unsure(None)

is_rude("A call at import is not logged either.")
"""
OLD = '"refund": ew.sure("billing"), "screen": ew.unsure("other"), "bill": ew.unsure("billing")'
EDITED = '"screen": ew.sure("technical"), "bill": ew.unsure("legal"), "sue": ew.sure("other")'


def written(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    return f"{folder / name}.py:route"


@pytest.fixture
def rules(tmp_path):
    """The old rule and the edited one, with the old one's calls in the log."""
    old = written(tmp_path, "old", RULE % OLD)
    route, ids = load(old), {}
    for text, theirs in {
        "refund": None,
        "screen": "technical",
        "bill 1": "billing",
        "bill 2": "other",
        "bill 3": "other",
        "sue": "legal",
        "hello": "other",
    }.items():
        with force_answer(theirs, route):
            ids[text] = route(text).id
    ew.flush()
    on_store(lambda sql: feedback.set_verdict(sql, ids["bill 2"], "rule"))
    route.override(ids["bill 3"], "legal")
    return old, written(tmp_path, "edited", RULE % EDITED)


def replayed(*arguments):
    return json.loads(eitherway("replay", *arguments, "--json").stdout)


def test_what_changed_against_each_judge_with_no_model_call_and_no_record(store, rules, server):
    before, found = records(), replayed(rules[1])
    assert {c["input"]["text"]: (c["effect"], c["judge"]) for c in found["changes"]} == {
        "refund": ("changed", "old"),
        "screen": ("fixed", "model"),
        "bill 1": ("broken", "model"),
        "bill 2": ("broken", "people"),
        "bill 3": ("fixed", "people"),
        "sue": ("broken", "model"),
    }
    assert {judge: list(one.values()) for judge, one in found["agreement"].items()} == {
        "people": [2, 1, 1, 1, 1],
        "model": [5, 1, 1, 1, 1],
        "old": [5, 5, 0, 0, 5],
        "best": [6, 3, 2, 2, 3],
        "best_when_sure": [2, 0, 1, 1, 0],
    }
    assert (found["sure"], server.requests, records()) == ({"before": 1, "after": 2}, [], before)


def test_fail_under(rules):
    codes = [eitherway("replay", rule, "--fail-under", "50%") for rule in rules]
    assert [done.returncode for done in codes] == [0, 1]
    assert "50% is wanted, and the score is 33.33%" in codes[1].stderr
    assert "billing (route, unsure) -> legal (route, unsure), going by a verdict" in codes[1].stdout


def test_becoming_sure_of_wrong_answers_lowers_the_score(rules, tmp_path):
    rash = written(
        tmp_path,
        "rash",
        RULE
        % OLD.replace('unsure("other")', 'sure("other")').replace(
            '"refund": ew.sure', '"refund": ew.unsure'
        ),
    )
    assert [replayed(rule)["score"] for rule in (rules[0], rash)] == [0.6, 0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_replays_like_the_log_and_needs_no_store(rules, tmp_path, encoding, monkeypatch):
    file, from_log = tmp_path / "records.jsonl", replayed(rules[1])
    file.write_text(eitherway("export").stdout, encoding=encoding, newline="\r\n")
    monkeypatch.setenv("EITHERWAY_STORE", "off")
    assert replayed(rules[1], file) == from_log


def test_an_export_s_encoding_can_be_named(rules, tmp_path):
    record = '{"decision": "route", "input": {"text": "Ошибка"}, "rule_value": "billing"}'
    (file := tmp_path / "records.jsonl").write_text(record, encoding="cp1251")
    (change,) = replayed(rules[0], file, "--encoding", "cp1251")["changes"]
    assert change["input"] == {"text": "Ошибка"}


def test_what_cannot_be_replayed_is_named_and_counts_as_wrong(rules, tmp_path):
    good = {"decision": "route", "input": {"text": "refund"}, "rule_value": "billing"}
    lines = [good, good | {"input": {"text": 5}}, good | {"input": "[withheld]"}, {"text": "hi"}]
    (file := tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, lines)) + "\n{")
    done = eitherway("replay", rules[0], file, "--json")
    assert (done.returncode, json.loads(done.stdout)["score"]) == (1, 0.2)
    for part in ("2: text is 5", "3: Its input was not", "4: It is not a rec", "5: It is not"):
        assert f"line {part}" in done.stderr
    broken = written(tmp_path, "broken", RULE % '"a": 1 / 0')
    assert "The rule raised ZeroDivisionError" in eitherway("replay", broken).stderr


def test_nothing_to_judge_by_is_no_pass(rules, tmp_path):
    (file := tmp_path / "none.jsonl").write_text(
        json.dumps({"decision": "route", "input": {"text": "hi"}, "rule_value": None})
    )
    done = eitherway("replay", rules[0], file, "--fail-under", 0)
    assert (done.returncode, "no record has a known answer" in done.stderr) == (1, True)


def test_a_learned_call_is_replayed_against_the_rule_s_own_ruling(rules, tmp_path):
    old = {"decision": "route", "input": {"text": "screen"}, "reason": "learned"}
    old |= {"rule": "learned", "rule_value": "technical"}
    new = old | {"ruling": {"rule": "route", "value": "other"}}
    audited = new | {"llm_value": "technical", "llm_result": "answered"}
    lines = [old, new, audited, new | {"verdict": "rule"}]
    (file := tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert [replayed(rules[0], file)[key] for key in ("records", "changed")] == [3, 0]
    found = replayed(rules[1], file)
    assert [(c["before"]["value"], c["effect"], c["judge"]) for c in found["changes"]] == [
        ("other", "changed", None),
        ("other", "fixed", "model"),
        ("other", "fixed", "people"),  # The verdict was on the learner's answer.
    ]
    assert found["score"] == 1


def test_replay_and_trial_give_one_judgement_in_the_same_words(rules):
    for command in (["replay"], ["trial", "--mode", "rule"]):
        shown = eitherway(*command, rules[1]).stdout
        assert "going by the model's logged answer: billing" in shown.split("Worse: bill 1")[1]


STRUCTURED = """
import datetime
from pydantic import BaseModel
import eitherway as ew

class Plan(BaseModel):
    day: datetime.date
    weight: int
    lifts: set[str]

@ew.decision(prompt="Plan.", compare=lambda a, b: abs(a.weight - b.weight) <= 5, exclude="db")
async def route(last: Plan, /, *lifts: str, step: int = 5, db: object = None, **notes: str) -> Plan:
    weight = last.weight + step + len(notes) + %d
    return Plan(day=last.day + datetime.timedelta(1), weight=weight, lifts=set(lifts))
"""


def test_typed_inputs_come_back_typed_and_the_decision_s_compare_judges(tmp_path):
    route = load(same := written(tmp_path, "same", STRUCTURED % 0))
    plan = {"day": "2026-01-31", "weight": 100, "lifts": set()}
    with force_answer(plan | {"weight": 110}):
        last = route._planner.definition.value.check(plan)
        asyncio.run(route(last, *"abcdefgh", db=object(), knee="sore"))
    ew.flush()
    edits = [same, *(written(tmp_path, f"by{n}", STRUCTURED % n) for n in (3, 20))]
    assert [(f["changed"], f["score"]) for f in map(replayed, edits)] == [(0, 1), (1, 1), (1, 0)]
    needy = written(tmp_path, "needy", (STRUCTURED % 0).replace("object = None", "object"))
    assert "db is in exclude=" in eitherway("replay", needy).stderr
