"""What a record holds."""

import collections
import dataclasses
import datetime
import decimal
import io
import threading
from collections.abc import Iterable

import pytest
from pydantic import BaseModel, SecretStr

import eitherway as ew
from eitherway._store import record
from tests.support.decisions import records, router
from tests.support.processes import run_quietly
from tests.support.server import answer

pytestmark = pytest.mark.usefixtures("store")


def taking_anything(**options):
    @ew.decision(prompt="Decide.", mode="rule", **options)
    def decide(thing: object, rule: str = "any", score: object = None) -> ew.Ruling[int]:
        return ew.sure(1, rule=rule, score=score)

    return decide


def test_a_record_holds_the_whole_call(server):
    server.replies(answer("technical"))
    route = router(version=2).using(tags={"user_id": 7}).using(mode="hybrid", tags={"plan": "pro"})
    outcome = route("a refund")
    (logged,) = records()
    age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(
        logged["created_at"]
    )
    assert datetime.timedelta() <= age < datetime.timedelta(minutes=1)
    assert 0 < logged["attempts"][0]["elapsed"] < logged["llm_elapsed"] <= outcome.elapsed
    assert logged == {
        **{key: logged[key] for key in ("created_at", "basis", "attempts", "llm_elapsed")},
        "id": outcome.id,
        "decision": "route",
        "version": "2",
        "mode": "hybrid",
        "mode_set_by": "using",
        "models": "openai:test",
        "source": "llm",
        "reason": "mode",
        "rule": "refund",
        "trust": "sure",
        "score": 0.9,
        "elapsed": outcome.elapsed,
        "compare_chance": 1,
        "tags": {"user_id": 7, "plan": "pro"},
        "input": {"text": "a refund"},
        "value": "technical",
        "ruling": None,
        **dict.fromkeys(["partition_key", "setting", "unguessed", "filled", "correction"]),
        "rule_value": "billing",
        "llm_value": "technical",
        "divergence": {"agrees": False, "surface": True, "details": {}},
        "model": "openai:test",
        "llm_result": "answered",
        "usage": {"calls": 1, "input_tokens": 11, "output_tokens": 7},
        "detail": None,
        "traceback": None,
        "confidence": None,
        "usage_by_model": None,
        "override": None,
        "verdict": None,
        "label": None,
        "labelled_at": None,
    }


def test_input_and_answers_are_logged_as_they_were(server):
    @ew.decision(prompt="Decide.")
    def decide(items: list[int]) -> list[int]:
        items.append(2)
        return items

    server.replies(answer([9]))
    outcome = decide([1])
    outcome.value.clear()
    outcome.rule_value.clear()
    (logged,) = records()
    assert (logged["input"], logged["rule_value"]) == ({"items": [1]}, [1, 2])
    assert logged["llm_value"] == [9]


class Login(BaseModel):
    password: SecretStr


class Stream(BaseModel):
    numbers: Iterable[int]
    login: Login


@dataclasses.dataclass
class Upload:
    file: object


class Unprintable:
    def __repr__(self):
        raise RuntimeError


Point = collections.namedtuple("Point", "x y")
CYCLE = ["kept"]
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("thing", "logged"),
    [
        (Login(password="hunter2"), {"password": "**********"}),
        ({1: {datetime.date(2026, 1, 31)}}, {"1": ["2026-01-31"]}),
        (decimal.Decimal("1.10"), "1.10"),
        ([float("nan")], ["nan"]),
        (b"ok\xff", "ok\\xff"),
        ("nul \0 half \ud83d", "nul \0 half \ud83d"),
        (10**30, 10**30),
        (Unprintable(), "<Unprintable>"),
        (CYCLE, ["kept", "<list>"]),
        (Point(1, 2), {"x": 1, "y": 2}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_argument_can_be_logged(thing, logged):
    taking_anything()(thing)
    assert records()[0]["input"]["thing"] == logged


def test_a_number_too_long_for_python_to_read_is_read_as_text():
    taking_anything()(10**5000)
    assert records()[0]["input"]["thing"] == "1" + "0" * 5000


def test_logging_consumes_no_iterator():
    numbers, file = iter([1, 2]), io.StringIO("text")
    stream = Stream(numbers=[3], login=Login(password="hunter2"))
    taking_anything()([{"numbers": numbers}, Upload(file), stream])
    assert (list(numbers), file.read(), list(stream.numbers)) == ([1, 2], "text", [3])
    assert "hunter2" not in str(records())


def test_odd_labels_and_huge_inputs_cost_no_record(monkeypatch):
    monkeypatch.setattr(record, "MAX_FIELD_BYTES", 1000)
    decide = taking_anything()
    decide(1, rule="a\0\ud83d", score=float("inf"))
    decide("x" * 2000, score="high")
    odd, huge = records()
    assert (odd["rule"], odd["score"], huge["score"]) == ("a\ufffd\ufffd", None, None)
    assert "over the limit" in huge["input"]


def test_redact_sees_the_record_before_it_is_stored(server, home):
    def redact(record):
        assert threading.current_thread() is not threading.main_thread()
        record["input"]["text"] = record["tags"]["email"] = "hidden"
        return {**record, "id": "ignored"}

    route = router(redact=redact, mode="shadow").using(tags={"email": "ann@example.com"})
    outcome = route("I am ann@example.com")
    (logged,) = records()
    assert (logged["id"], logged["input"]) == (outcome.id, {"text": "hidden"})
    assert "ann@example.com" in str(server.requests[0].body)
    assert not any(b"ann@" in file.read_bytes() for file in home.glob("*"))


@pytest.mark.parametrize(
    "redact", [lambda record: None, lambda record: int(record["input"]["text"])]
)
def test_a_failed_redact_stores_no_content(server, caplog, redact):
    assert router(redact=redact)("private").source == "llm"
    (logged,) = records()
    assert (logged["reason"], logged["llm_value"]) == ("unsure", None)
    assert "redact" in caplog.text
    assert "private" not in f"{logged} {caplog.text}"


def test_a_slow_redact_loses_nothing_at_exit(tmp_path):
    code = """
    @ew.decision(prompt="Decide.", redact=lambda record: time.sleep(0.01) or record)
    def decide() -> int: return 1
    for _ in range(300): decide()
    """
    run_quietly(tmp_path, code)
    assert len(records()) == 300


def test_an_override_may_come_first_and_the_last_one_wins(tmp_path):
    route = router()
    outcome = route("help")
    route.override(outcome.id, "technical")
    assert records()[0]["override"] == {"value": "technical"}
    run_quietly(tmp_path, f"route.override('{outcome.id}', 'billing'); os._exit(0)")
    assert (records()[0]["value"], records()[0]["override"]) == ("other", {"value": "billing"})


def test_an_override_is_validated():
    route = router()
    outcome = route("help")
    with pytest.raises(ValueError, match="'billing', 'technical' or 'other'"):
        route.override(outcome.id, "sales")
    with pytest.raises(ValueError, match=r"outcome\.id"):
        route.override(outcome, "billing")
