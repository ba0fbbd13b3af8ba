"""A control that would reach no call fails, and stores nothing."""

import json

import pytest

import eitherway as ew
from eitherway._store import controls, queries, typos
from tests.support.decisions import on_store, records, router
from tests.support.processes import eitherway, eitherway_process


def log(*tags, **options):
    route = router(**options)
    for one in tags:
        route.using(tags=one)("refund")
    assert ew.flush()


@pytest.mark.parametrize(
    "command",
    [
        "pause route",
        "pause coach.workout",
        "resume route",
        "mode route rule",
        "mode route --clear",
        "mode route llm --share 5% --by user",
        "forget --tag user=1",
    ],
)
def test_the_wrong_home_is_refused_and_gets_no_store(home, command):
    done = eitherway(*command.split())
    assert (done.returncode, done.stdout, home.exists()) == (2, "", False)
    assert "EITHERWAY_HOME" in done.stderr
    assert eitherway(*command.split(), "--force").returncode == 0


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("pause rout", "mean 'route'?"),
        ("pause ROUTE", "mean 'route'?"),
        ("resume rout", "mean 'route'?"),
        ("mode rout rule", "mean 'route'?"),
        ("mode rout --clear", "mean 'route'?"),
        ("mode route llm --share 5% --by Tenant", "mean 'tenant'?"),
        ("mode route llm --share 5% --by acme", "have: tenant, user."),
        ("pause route --tag tennant=acme", "mean tenant=acme?"),
        ("pause route --tag tenant=Acme", "mean tenant=acme?"),
        ("pause route --tag tenant=ac_e", "mean tenant=acme?"),
        ("pause route --tag tenant=globex", "mean tenant=Globex?"),
        ("pause route --tag tenant=acme --tag user=7", "has tenant=acme and user=7. To"),
        ("pause route --tag region=eu", "have: tenant, user."),
        ("resume route --tag tenant=Acme", "mean tenant=acme?"),
        ("forget --tag tennant=acme", "mean tenant=acme?"),
        ("forget --tag tenant=Acme", "mean tenant=acme?"),
        ("forget --tag user=123", "has user=123. To"),
    ],
)
def test_a_typo_is_refused_with_a_suggestion(store, command, hint):
    log({"tenant": "acme", "user": 1234}, {"tenant": "Globex", "user": 7})
    done = eitherway(*command.split())
    assert (done.returncode, done.stdout, on_store(controls.read)) == (2, "", {})
    assert hint in done.stderr
    assert "--force" in done.stderr
    assert eitherway(*command.split(), "--force").returncode == 0
    assert len(records()) == 2


def test_what_was_forced_can_be_undone_but_vouches_for_no_name():
    eitherway("pause", "new", "--tag", "tenant=next", "--force")
    eitherway("mode", "new", "rule", "--force")
    assert eitherway("pause", "new").returncode == 2
    assert eitherway("resume", "new", "--tag", "tenant=next").returncode == 0
    assert eitherway("mode", "new", "--clear").returncode == 0
    assert on_store(controls.read) == {}


def test_a_decision_is_known_after_its_records_are_pruned(store):
    log(None)
    eitherway("prune", "--days", 0)
    assert (records(), eitherway("pause", "route").returncode) == ([], 0)


def test_an_app_s_decision_is_known_before_it_runs():
    log(None)
    assert eitherway_process("pause", "coach.workout").returncode == 0


@pytest.mark.parametrize("value", ["quiet", 42, 42.0, 0, -3, 0.5, True, "zoë 100%"])
def test_a_quiet_tenant_is_found(store, monkeypatch, value):
    monkeypatch.setattr(typos, "_CALLS_FOR_SUGGESTIONS", 5)
    monkeypatch.setattr(queries, "_PAGE_SIZE", 2)
    log({"tenant": value, "once": 1}, *({"tenant": 420.5 + n} for n in range(9)))
    assert eitherway("pause", "route", "--tag", f"tenant={value}").returncode == 0
    assert eitherway("mode", "route", "llm", "--share", "5%", "--by", "once").returncode == 0


def test_a_tag_is_found_in_a_record_whose_redact_failed():
    log({"tenant": "acme"}, redact=lambda record: 1 / 0)
    assert eitherway("pause", "route", "--tag", "tenant=acme").returncode == 0
    assert eitherway("pause", "route", "--tag", "tenant=other").returncode == 2


def test_a_dry_run_still_counts_and_suggests():
    log({"tenant": "acme"})
    done = eitherway("forget", "--tag", "tenant=Acme", "--dry-run", "--json")
    assert (done.returncode, json.loads(done.stdout)["records"]) == (0, 0)
    assert "mean tenant=acme?" in done.stderr
