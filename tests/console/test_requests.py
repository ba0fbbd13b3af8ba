"""The console's guard, its errors, its paging and its apps."""

import re
from collections import Counter

import pytest
from fastapi.testclient import TestClient

import eitherway as ew
from eitherway._base import settings
from eitherway._base.answer_codec import AnswerCodec
from eitherway._console import charts, guard
from eitherway._console.app import create_app
from eitherway._console.differences import MAX_FIELDS, side_by_side
from eitherway._store import controls
from tests.support.decisions import on_store, router
from tests.support.processes import eitherway

HERE = "http://localhost:8340"
TOKEN = "a-token-long-enough"
MODE = {"name": "route", "mode": "rule"}


def client(token=None, url=HERE):
    return TestClient(create_app(settings.current().store, token), url, follow_redirects=False)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost", "127.0.0.1:9000", "[::1]:8340")),
        *((host, 400) for host in ("other.test", "localhost.other.test", "x@localhost", "", "[")),
    ],
)
def test_the_host_must_be_loopback(host, status):
    assert client().get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": HERE}, True),
        ({"Sec-Fetch-Site": "same-origin"}, True),
        ({}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Sec-Fetch-Site": "same-site", "Origin": HERE}, False),
    ],
)
def test_a_write_must_come_from_the_console(headers, allowed):
    assert client().post("/mode", data=MODE, headers=headers).status_code == (
        303 if allowed else 403
    )
    assert bool(on_store(controls.read)) == allowed


def test_with_a_token_nothing_is_shown_or_changed_without_it():
    router()("refund")
    assert ew.flush()
    visitor = client(TOKEN, "http://console.test")
    own = {"Origin": "http://console.test"}
    for headers in (own, own | {"Authorization": "Bearer wrong", "Cookie": "eitherway_console=x"}):
        assert visitor.get("/decision?name=route", headers=headers).status_code == 401
        assert visitor.post("/mode", data=MODE, headers=headers).status_code == 401
    assert visitor.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    signed_in = visitor.post("/login", data={"token": TOKEN, "back": "//other.test"}, headers=own)
    assert signed_in.headers["location"] == "/"
    assert TOKEN not in signed_in.headers["set-cookie"]
    assert visitor.get("/").status_code == 200


def sign_in(visitor):
    """Returns a function that tries a copy of the new cookie."""
    response = visitor.post("/login", data={"token": TOKEN}, headers={"Origin": HERE})
    copy = {"Cookie": response.headers["set-cookie"].partition(";")[0]}
    return lambda: TestClient(visitor.app, HERE).get("/", headers=copy).status_code


def test_signing_out_or_in_again_ends_that_session_alone():
    visitor = client(TOKEN)
    colleague, first = (
        sign_in(TestClient(visitor.app, HERE, follow_redirects=False)),
        sign_in(visitor),
    )
    assert (colleague(), first()) == (200, 200)
    second = sign_in(visitor)
    assert (first(), second()) == (401, 200)
    visitor.post("/logout", headers={"Origin": HERE})
    assert (colleague(), second()) == (200, 401)


def test_sessions_expire_and_are_bounded(monkeypatch):
    monkeypatch.setattr(guard, "MAX_SESSIONS", 2)
    app, now = client(TOKEN).app, guard.time()
    copies = [sign_in(TestClient(app, HERE, follow_redirects=False)) for _ in range(3)]
    monkeypatch.setattr(guard, "time", lambda: now + 11 * 3600)
    assert [copy() for copy in copies] == [401, 200, 200]
    monkeypatch.setattr(guard, "time", lambda: now + 13 * 3600)
    assert [copy() for copy in copies] == [401] * 3


def test_a_decision_keeps_its_page_when_its_records_are_pruned(store):
    router()("refund")
    assert ew.flush()
    eitherway("prune", "--days", 0)
    assert 'action="/pause"' in client().get("/decision?name=route").text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/decision?name=nope", 404),
        ("/decision", 400),
        ("/decision?name=%00", 400),
        ("/records/nope", 404),
        ("/?period=1y", 400),
        ("/divergences?verdict=maybe", 400),
        ("/divergences?decision=%27%3B--&rule=%25&before=%3F", 200),
        ("/docs", 404),
    ],
)
def test_a_wrong_address_gets_a_page(store, path, status):
    page = client().get(path)
    assert (page.status_code, "<h1>" in page.text) == (status, True)


def test_a_store_that_fails_is_explained(home):
    home.write_text("in the way")
    page = client().get("/")
    assert (page.status_code, "EITHERWAY_HOME" in page.text) == (503, True)


def test_the_queue_pages_through_every_divergence_once(store):
    route = router(mode="llm")
    with ew.testing.force_answer("technical"):
        ids = [route(text).id for text in ["help", "refund"] * 25]
    assert ew.flush()
    visitor, path, seen = client(), "/divergences?rule=refund", []
    while path:
        page = visitor.get(path).text
        seen += re.findall(r'<article class="card" id="r(\w+)"', page)
        older = re.search(r'href="([^"]+)">Older', page)
        path = older and older[1].replace("&amp;", "&")
    assert seen == ids[::-2]


def test_a_record_that_redact_reshaped_still_has_its_pages(server):
    route = router(redact=lambda record: dict.fromkeys(record, "[hidden]") | {"attempts": 1})
    outcome = route("help")
    assert ew.flush()
    for path in (f"/records/{outcome.id}", "/divergences", "/decision?name=route"):
        assert "[hidden]" in client().get(path).text


def test_only_the_fields_that_differ_are_marked():
    untyped = AnswerCodec({})
    fields = side_by_side(
        {"a": {"b": 1, "c": [1]}, "d": 1}, {"a": {"b": 1.0, "c": []}, "d": True}, untyped
    )
    assert {field.path: field.differs for field in fields} == {
        "a.b": False,
        "a.c[0]": True,
        "d": True,
    }
    assert [f.looks_alike for f in side_by_side([1, "a", 2], ["1", "b"], untyped)] == [
        True,
        False,
        False,
    ]
    many = [0] * MAX_FIELDS * 2
    assert [field.path for field in side_by_side(many, [*many, 1], untyped)] == [f"[{len(many)}]"]


@pytest.mark.parametrize(
    "scores", [[0], [0, 1], [-3, 0.5, 97], [1e-9, 2e-9], [-1e308, 1e308], [5e-324]]
)
def test_the_histogram_takes_any_scale(scores):
    chart = charts.scores(Counter(scores))
    assert sum(chart.series[0]["values"]) == len(scores)
    assert len(set(chart.labels)) == len(chart.labels) <= 22


APP = """
from pathlib import Path
from eitherway.plugin import App, render

def pages():
    from fastapi import APIRouter, Request

    router = APIRouter()

    @router.api_route("/", methods=["GET", "POST"])
    def home(request: Request):
        return render(request, "notes/home.html", note="<b>a note</b>")

    return router

folder = Path(__file__).parent
app = App(title="My notes", pages=pages, templates=folder / "templates", static=folder / "static")
"""


def test_an_installed_app_gets_the_frame_and_the_protections(tmp_path, monkeypatch, caplog):
    for name, text in {
        "notes_app.py": APP,
        "templates/home.html": '{% extends "base.html" %}'
        "{% block content %}{{ note }}{% endblock %}",
        "static/notes.js": "// notes",
        "notes-1.dist-info/METADATA": "Name: notes\nVersion: 1\n",
        "notes-1.dist-info/entry_points.txt": "[eitherway.apps]\nnotes=notes_app:app\nbad=no:no",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    visitor = client()
    assert "My notes" in visitor.get("/").text
    page = visitor.get("/apps/notes/")
    assert "&lt;b&gt;a note" in page.text
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert visitor.get("/apps/notes/static/notes.js").text == "// notes"
    assert visitor.post("/apps/notes/").status_code == 403
    assert client(TOKEN).get("/apps/notes/").status_code == 401
    assert "'bad' is left out" in caplog.text


def test_a_decision_s_page_shows_standings_and_their_evidence(store):
    route = router(max_disagreement=0.05, audit=0)
    with ew.testing.force_answer("other"):
        for text in ["hello"] * 83 + ["refund"] * 4:
            route.using(mode="llm")(text)
    ew.flush()
    page = " ".join(client().get("/decision?name=route").text.split())
    assert "earned</span> 0 of 83 comparisons differed, against a limit of 5%." in page
    assert "demoted</span> 4 of the last 4 comparisons differed" in page
    assert "needs at least 83 more comparisons" in page


def test_static_files_are_revalidated_and_pages_are_never_stored(visitor):
    sent = visitor.get("/static/console.css").headers
    again = visitor.get("/static/console.css", headers={"If-None-Match": sent["etag"]})
    assert (sent["cache-control"], again.status_code) == ("no-cache", 304)
    for path in ("/calls", "/static/missing.css"):
        assert visitor.get(path).headers["cache-control"] == "no-store"
