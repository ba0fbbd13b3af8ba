"""Finding a call by its words, its id or a tag's value."""

import json
from urllib.parse import urlencode

import eitherway as ew
from eitherway._store import queries
from tests.console.visiting import listed, words
from tests.support.decisions import router
from tests.support.processes import eitherway

TRACE = "0af7651916cd43dd8448eb211c80319c"
CALLS = {
    "atm": ("The ATM swallowed my new card.\nHelp!", {"user_id": 42, "plan": "Gold Plus"}),
    "late": ("My card is new, and I\u2019m 1423 days late", {"user_id": 421, "trace": TRACE}),
    "russian": ("Где мой ПЛАТЁЖ? Иван Петров", {"email": "ivan@example.com"}),
    "french": ("Un café à l'École, 返金してください", {}),
    "signs": ('50% of a_b [x]* "so" C:\\dir x=y \0\ud83d', {"ticket": "T-7"}),
}
SEARCHES = {
    "card": "late atm",
    "NEW Card?": "late atm",
    '"new card"': "atm",
    "swallow help": "atm",
    "card chargeback": "",
    "i'm": "late",
    "42": "atm",
    "user_id=421": "late",
    "user_id=4": "",
    "ticket=t-7": "signs",
    "card gold plus": "atm",
    "ivan@example.com": "russian",
    TRACE: "late",
    'платёж "иван петров"': "russian",
    "CAFÉ école l\u2019école": "french",
    "返金": "french",
    "50% a_b [x]* C:\\dir x=y": "signs",
    **dict.fromkeys(["c_rd", "c%d", "c*d", "c.rd", "[a-z]", "ю"], ""),
    "\0": "",
    " ".join(f"word{n}" * 5 for n in range(400)): "",
}


def test_a_search_finds_the_calls_that_have_all_its_terms(visitor):
    route = router(mode="rule")
    ids = {name: route.using(tags=tags)(text).id for name, (text, tags) in CALLS.items()}
    for typed, expected in SEARCHES.items():
        found = listed(visitor, f"/calls?{urlencode({'search': typed})}")
        assert found == [ids[name] for name in expected.split()], typed
    assert "user_id=42 plan=Gold Plus" in words(visitor, "/calls")
    assert listed(visitor, "/calls?search=card&tag=user_id=42") == [ids["atm"]]


def test_a_search_pages_past_the_latest_records(visitor, monkeypatch):
    monkeypatch.setattr(queries, "_SEARCHED_FIRST", 20)
    route = router(mode="rule")
    ids = [route(("card", "other")[n % 2]).id for n in range(230)]
    assert listed(visitor, "/calls?search=card") == ids[-2::-2]


def test_what_was_redacted_or_forgotten_is_not_found(visitor):
    router(mode="rule", redact=lambda record: record | {"input": None})("secret")
    gone = router(mode="rule").using(tags={"user_id": 1})("secret").id
    assert listed(visitor, "/calls?search=secret") == [gone]
    eitherway("forget", "--tag", "user_id=1")
    assert listed(visitor, "/calls?search=secret") == []


def test_the_log_command_searches_and_shows_the_id_and_the_tags():
    route = router(mode="rule")
    wanted, _ = route.using(tags={"user_id": 42})("lost card").id, route("other")
    assert ew.flush()
    for typed in ("CARD", "42", wanted):
        found = json.loads(eitherway("log", "--search", typed, "--json").stdout)
        assert [record["id"] for record in found] == [wanted]
    assert f"{wanted} user_id=42" in eitherway("log", "--search", "card").stdout
    assert "No call" in eitherway("log", "--search", "chargeback").stdout
