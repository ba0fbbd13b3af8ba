import asyncio
import json
import logging
import subprocess
from collections import Counter

import pytest

import eitherway as ew
from eitherway._base.rng import generator
from eitherway._core import runtime
from eitherway._reports import standings
from eitherway._store.db.errors import StoreError
from eitherway._store.live import standings_cache, writer
from eitherway.testing import forbid_model_calls, force_answer, force_failure
from tests.support.decisions import deciding, on_store, records, router, summaries
from tests.support.processes import eitherway, script_command
from tests.support.server import Held, answer, error

TO_EARN, TO_LOSE = 83, 4


def reasons(decision, text, calls):
    return Counter(decision(text).reason for _ in range(calls))


def earn(route, text="hello"):
    with force_answer("other" if text == "hello" else "billing"):
        return reasons(route, text, TO_EARN + 1)


def report():
    assert ew.flush()
    return on_store(lambda sql: standings.report(sql, "route"))


def restart():
    assert ew.flush()
    runtime.replace().close()


def test_an_unsure_rule_earns_loses_and_earns_again(store, server, caplog):
    caplog.set_level(logging.INFO, "eitherway")
    route = router(max_disagreement=0.05, audit=1)
    server.replies(answer("other"))
    assert reasons(route, "hello", TO_EARN) == {"unsure": TO_EARN}
    server.replies(answer("technical"))
    for _ in range(TO_LOSE):
        outcome = route("hello")
        assert (outcome.value, outcome.source, outcome.reason) == ("other", "rule", "earned")
        ew.flush()
    server.replies(answer("other"))
    assert reasons(route, "hello", TO_EARN + 1) == {"unsure": TO_EARN, "earned": 1}
    assert [(c.standing, c.compared, c.differed) for c in report()[1]] == [
        *(("earned", TO_EARN, 0), ("unsure", TO_LOSE, TO_LOSE), ("earned", TO_EARN, 0))
    ]
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING", "INFO"]


def test_a_sure_rule_is_demoted_and_falls_back_to_itself(store, server):
    route = router(max_disagreement=0.05, audit=1)
    server.replies(answer("technical"))
    for _ in range(TO_LOSE):
        assert route("refund").reason == "sure"
        ew.flush()
    restart()
    outcome = asyncio.run(route.acall("refund"))
    assert (outcome.value, outcome.source, outcome.reason) == ("technical", "llm", "demoted")
    assert route.using(mode="rule")("refund").reason == "mode"
    server.replies(error(400))
    assert (route("refund").value, route("refund").fell_back) == ("billing", True)
    server.replies(answer("billing"))
    assert "sure" in reasons(route, "refund", 150)


def test_each_rule_stands_alone_and_so_do_sure_and_unsure_rulings_of_one_name():
    @ew.decision(prompt="Say.", max_disagreement=0.05, audit=1)
    def route(text: str) -> ew.Ruling[str | None]:
        trust = ew.sure if text == "sure" else ew.unsure
        return trust(None if text == "none" else "a", rule="other" if text == "other" else None)

    with force_answer("a"):
        reasons(route, "sure", 100)
        ew.flush()
        assert reasons(route, "unsure", TO_EARN + 1) == {"unsure": TO_EARN, "earned": 1}
        assert (route("other").reason, route("none").reason) == ("unsure", "unsure")


def test_a_model_s_failure_is_no_evidence():
    route = router(max_disagreement=0.05, audit=1)
    with force_failure("invalid"):
        assert reasons(route, "hello", 100) == {"invalid": 100}
        assert reasons(route, "refund", 100) == {"sure": 100}
        assert report() == ([], [])


def test_audits_are_a_random_share_of_skipped_calls_and_count_once(store):
    generator.seed(0)
    route = router(audit=0.2)
    with force_answer("technical"):
        for text in ("refund", "legal"):
            reasons(route, text, 500)
            reasons(route.using(mode="rule"), text, 10)
    chances = Counter((r["reason"], r["compare_chance"], r["llm_value"]) for r in records())
    audited = chances.pop(("sure", 0.2, "technical"))
    assert 75 < audited < 125
    assert chances == {
        ("sure", 0.2, None): 500 - audited,
        ("final", 0, None): 510,
        ("mode", 0, None): 10,
    }
    (summary,) = summaries()
    assert (summary.calls, summary.audited, summary.differed) == (1020, audited, audited)
    eitherway("prune", "--days", 0)
    assert on_store(lambda sql: sql.read("SELECT * FROM eitherway_counts")) == []


def test_a_caller_never_waits_for_an_audit(server):
    server.replies(held := Held(answer("billing")))
    outcome = router(audit=1)("refund")
    assert (outcome.reason, outcome.usage.calls, outcome.llm_value) == ("sure", 0, None)
    held.gate.set()
    assert records()[0]["divergence"]["agrees"]


def test_no_audit_without_a_model_nor_where_a_test_forbids_one(server, monkeypatch):
    with forbid_model_calls():
        router(audit=1)("refund")
    monkeypatch.delenv("EITHERWAY_MODEL")
    assert router(max_disagreement=0.05, audit=1)("refund").reason == "sure"
    assert ([r["compare_chance"] for r in records()], server.requests) == ([0, 0], [])


def test_evidence_outlives_the_process_and_the_records(store):
    earn(router(max_disagreement=0.05, audit=0))
    restart()
    assert json.loads(eitherway("prune", "--days", 0, "--json").stdout)["removed"] == TO_EARN + 1
    with force_answer("other"):
        assert router(max_disagreement=0.05, deadline=5)("hello").reason == "earned"


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"prompt": "Route it."},
        {"compare": lambda ours, theirs: True},
        {"max_disagreement": 0.01},
        {"model": "openai:another"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_evidence_belongs_to_what_it_was_gathered_on(server, change):
    server.replies(answer("other"))
    options = {"max_disagreement": 0.05, "audit": 0}
    reasons(router(**options), "hello", TO_EARN)
    assert router(**options | change)("hello").reason == "unsure"
    assert router(**options)("hello").reason == "earned"


def test_shadow_mode_gathers_evidence_and_only_auto_acts_on_it():
    route = router(max_disagreement=0.05)
    assert earn(route.using(mode="shadow")) == {"mode": TO_EARN + 1}
    ew.flush()
    with force_answer("other"):
        assert (route.using(mode="llm")("hello").source, route("hello").reason) == ("llm", "earned")


def test_processes_pool_their_evidence_and_lose_none(store, tmp_path):
    code = """
    @ew.decision(prompt="Say.", max_disagreement=0.005)
    def pooled() -> str:
        return "a"

    with ew.testing.force_answer("a"):
        for _ in range(int(sys.argv[1])):
            outcome = pooled()
            ew.flush() if outcome.id.endswith("0") else None
    print(outcome.reason)
    """
    command = script_command(tmp_path, code)
    workers = [subprocess.Popen([*command, "200"], stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    ((standing,), _) = on_store(lambda sql: standings.report(sql, "pooled"))
    assert (standing.standing, standing.compared) == ("unsure", 800)
    assert subprocess.check_output([*command, "100"], text=True) == "earned\n"


def test_with_the_store_off_evidence_lasts_as_long_as_the_process(home):
    ew.configure(store="off")
    assert earn(router(max_disagreement=0.05)) == {"unsure": TO_EARN, "earned": 1}
    assert not home.exists()


def test_a_store_whose_replies_are_lost_stalls_no_change_and_doubles_no_evidence(
    store, monkeypatch
):
    def append_and_fail(*arguments, append=writer.append, **options):
        append(*arguments, **options)
        raise StoreError(store, "the reply was lost", "Wait.")

    route = router(max_disagreement=0.05, audit=0)
    with monkeypatch.context() as patch, force_answer("other"):
        patch.setattr(writer, "append", append_and_fail)
        reasons(route, "hello", 50)
        assert not ew.flush()
        assert reasons(route, "hello", 50) == {"unsure": TO_EARN - 50, "earned": 100 - TO_EARN}
    (standing,), (change,) = report()
    assert (standing.standing, standing.compared, change.compared) == ("earned", 0, TO_EARN)


def test_rules_named_for_their_input_are_bounded(monkeypatch, caplog):
    monkeypatch.setattr(standings_cache, "MAX_RULES", 3)

    @ew.decision(prompt="Say.", max_disagreement=0.05)
    def route(text: str) -> ew.Ruling[str]:
        return ew.unsure("a", rule=f"{text}\0\ud83d" * 500)

    with force_answer("a"):
        for text in "abcde":
            route(text)
    assert (len(report()[0]), "Name a rule for its branch" in caplog.text) == (3, True)


def test_stats_shows_standings_and_their_changes():
    route = router(max_disagreement=0.05, audit=0)
    earn(route)
    with force_answer("billing"):
        reasons(route.using(mode="llm"), "refund", 3)
    ew.flush()
    shown = " ".join(eitherway("stats").stdout.split())
    assert "refund sure 0 of 3 no sign of drift" in shown
    assert "no-keyword became earned: 0 of 83 comparisons differed, against a limit of 5%." in shown


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        *(({"max_disagreement": bad}, "such as 0.05") for bad in (0, 1, 5, "5%", float("nan"))),
        *(({"audit": bad}, "from 0 to 1") for bad in (-0.1, 2, True)),
        ({"max_disagreement": 0.05, "compare": None}, "Give a compare"),
    ],
)
def test_a_mistake_in_the_options(options, fix):
    with pytest.raises((TypeError, ValueError), match=fix):
        deciding(str, **options)
