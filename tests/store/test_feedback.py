import eitherway as ew
from eitherway._store import feedback
from tests.support.decisions import on_store, records, router


def read(**options):
    page = on_store(lambda sql: feedback.read(sql, "route", **options))
    return [(record_id, *found[:3]) for record_id, found in page]


def test_a_label_outranks_the_last_override_which_outranks_a_verdict(store):
    route = router()
    with ew.testing.force_answer("technical"):
        ids = [route("help").id for _ in range(5)]
    labelled, overridden, judged, neither, _ = ids
    ew.flush()
    for call, verdict in zip(ids, ("rule", "rule", "model", "neither"), strict=False):
        on_store(lambda sql, call=call, verdict=verdict: feedback.set_verdict(sql, call, verdict))
    for call in (labelled, overridden):
        route.override(call, "other")
        route.override(call, "billing")
    route.label(labelled, "technical")
    on_store(lambda sql: feedback.add_labels(sql, "route", {"f" * 32: '"of no logged call"'}))
    expected = [
        (neither, "verdict", None, ("other", "technical")),
        (judged, "verdict", "technical", ()),
        (overridden, "override", "billing", ()),
        (labelled, "label", "technical", ()),
    ]
    assert read() == expected
    assert read(limit=3) + read(limit=3, before_id=overridden) == expected
    assert read(kinds=["override"]) == [expected[2], (labelled, "override", "billing", ())]
    assert read(since=2**32) == []
    *exported, unjudged = map(feedback.of_record, records())
    assert [found[:3] for found in reversed(exported)] == [row[1:] for row in expected]
    assert unjudged is None
