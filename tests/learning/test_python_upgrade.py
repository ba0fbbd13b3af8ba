"""Evidence that an earlier release stored under one Python's spelling is used under any."""

from unittest import mock

import pytest

import eitherway as ew
from eitherway._core import runtime
from eitherway._core.decision import definition_of
from eitherway._core.define import fingerprint
from eitherway._core.define.spelling import DIALECTS
from eitherway._store import bases, learners, standings
from eitherway._store.db.errors import StoreError
from tests.support.decisions import on_store, records, router
from tests.support.processes import eventually
from tests.support.tickets import feed, knowing, learned_share

ON_3_11, ON_3_12 = DIALECTS[0], DIALECTS[3]


def prompt(call):
    return f"Route {len(call.args['text'])} characters."


def accept(answer, call):
    return f"{answer.strip('.')}"


def compare(rule_value, llm_value):
    return f"{rule_value.strip('.')}" == llm_value


def released(dialect, **options):
    """A decision with only one Python's fingerprints, as 0.2.0 had."""
    with mock.patch.object(fingerprint, "DIALECTS", [dialect]):
        return router(prompt=prompt, **options)


def restarted(**options):
    assert ew.flush()
    runtime.replace().close()
    return router(prompt=prompt, **options)


def earn(route):
    with ew.testing.force_answer("other"):
        return [route("hello").reason for _ in range(90)]


@pytest.mark.parametrize("dialect", [ON_3_11, ON_3_12], ids=["3.11", "3.12"])
def test_a_standing_holds_from_the_first_call(store, dialect):
    options = {"max_disagreement": 0.05, "compare": compare, "audit": 0, "deadline": 60}
    assert earn(released(dialect, **options))[-1] == "earned"
    assert set(earn(restarted(**options))) == {"earned"}
    assert len({record["basis"] for record in records()}) == 1


def test_a_new_store_gets_evidence_from_the_first_call(store):
    assert earn(router(prompt=prompt, max_disagreement=0.05, deadline=60))[83] == "earned"


def test_the_spelling_with_the_latest_evidence_is_used():
    for dialect in (ON_3_12, ON_3_11, ON_3_12):
        earn(old := released(dialect, max_disagreement=0.05, audit=1))
        earn(restarted(max_disagreement=0.05))
        assert records()[-1]["basis"] == definition_of(old).basis


def test_a_learner_is_kept_even_if_the_rule_s_half_changes(store, server):
    server.replies(knowing)
    with mock.patch.object(fingerprint, "DIALECTS", [ON_3_12]):
        feed(router(learn="model", accept=accept), 150)
    runtime.replace().close()
    route = router(learn="model", accept=accept, compare=compare)
    assert ew.flush()
    assert learned_share(route) > 0.5
    assert len(on_store(lambda sql: learners.of_decision(sql, "route"))) == 1


def test_records_alone_keep_their_basis(store):
    released(ON_3_12)("refund")
    restarted(deadline=60)("refund")
    assert len({record["basis"] for record in records()}) == 1


def test_calls_made_while_the_store_is_away_do_not_hide_the_evidence(home):
    earn(released(ON_3_12, max_disagreement=0.05))
    route = restarted(max_disagreement=0.05)
    with mock.patch.object(bases, "_stored", side_effect=StoreError(home, "away", "", "away")):
        earn(route)
        assert ew.flush()
    with ew.testing.force_answer("other"):
        eventually(lambda: route("hello").reason == "earned")
    assert ew.flush()
    assert len(on_store(lambda sql: standings.scopes(sql, "route"))) == 1
