import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus import library
from eitherway.apps.compose._corpus.harvest import harvest
from eitherway.apps.compose._specs.builders import BUILDERS
from eitherway.plugin import Problem
from tests.support.compose import built, chunk, folder_of, texts
from tests.support.processes import eitherway

CARD = {"component": "Card", "child": {"component": "Divider"}}


def admit(folder, *entries, dry_run=False, strict=False):
    report = harvest(folder_of(folder, *entries), dry_run=dry_run, strict=strict)
    return {finding.id or finding.file: " ".join(finding.errors) for finding in report.findings}


def own_ids():
    return set(library.current_library().entries) - set(library.shipped_entries()) - set(BUILDERS)


def placed(*chunks):
    return compose.generate("Mine", plan={"page": "plain-page", "slots": {"main": chunks}})


def game(*chunks):
    plan = {"page": "stack-page", "slots": {"main": chunks}}
    return {"id": "board-game", "kind": "composition", "description": "A game.", "plan": plan}


def test_the_shipped_corpus_passes_strict():
    done = eitherway("compose", "harvest", library.SHIPPED, "--strict", "--json")
    assert (done.returncode, json.loads(done.stdout)["faults"], own_ids()) == (0, [], set())
    kinds = Counter(entry.kind for entry in library.shipped_entries().values())
    assert kinds.pop("composition") >= 25
    assert (kinds.total() >= 60, set(kinds)) == (True, {"page", "panel", "block"})


def test_resolving_copies_and_strips_authoring_fields():
    before = {key: entry.model_dump() for key, entry in library.shipped_entries().items()}
    first = compose.generate("checkout")["messages"]
    assert '"$' not in json.dumps([list(c) for c in first[2]["updateComponents"]["components"]])
    written = json.dumps(first)
    first[1]["updateDataModel"]["value"]["delivery-options"]["method"].clear()
    for one in first[2]["updateComponents"]["components"]:
        one.get("action", {}).get("event", {}).clear()
    assert json.dumps(compose.generate("checkout")["messages"]) == written
    assert {key: e.model_dump() for key, e in library.shipped_entries().items()} == before


def test_two_uses_of_a_chunk_share_no_data(tmp_path):
    greeting = {"call": "formatString", "args": {"value": "Hi ${/who}, see: /help"}}
    admit(tmp_path / "mine", chunk(root={"component": "Text", "text": greeting}, data={"who": "A"}))
    result = placed("text-field", "text-field", "dice-tray")
    assert list(result["messages"][1]["updateDataModel"]["value"]) == [
        *("text-field", "text-field_2", "dice-tray")
    ]
    assert "Hi A, see: /help" in compose.render_html(result["messages"])


def test_a_leftover_fragment_is_a_visible_placeholder(tmp_path):
    parts = [{"$fragment": name} for name in ("notice", "gone", "dice-tray")]
    folder = folder_of(tmp_path / "mine", chunk(root={"component": "Row", "children": parts}))
    assert not harvest(folder, dry_run=False, strict=True).written
    assert harvest(folder, dry_run=False, strict=False).findings[0].warnings
    assert texts(placed("dice-tray"))[-3:] == [
        *("Something worth knowing.", "[Missing fragment: gone]", "[Missing fragment: dice-tray]")
    ]


def test_harvest_by_default_dry_and_strict(tmp_path):
    folder = folder_of(tmp_path / "mine", chunk(), chunk("bad", root={"component": "Marquee"}))
    (folder / "notes.json").write_text("{")
    assert eitherway("compose", "harvest", folder, "--strict").returncode == 1
    assert not harvest(folder, dry_run=True, strict=False).written
    assert own_ids() == set()
    done = eitherway("compose", "harvest", folder)
    assert (done.returncode, own_ids()) == (0, {"dice-tray"})
    assert "Refused bad.json (bad): " in done.stdout
    assert "Refused notes.json: The file cannot be read as JSON" in done.stdout
    result = compose.generate("a dice tray", engine="chunk-zettel")
    assert (result["strategy"], texts(result)[-1]) == ("chunk-match", "Roll")


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        (chunk(root=CARD), "A block cannot contain a Card"),
        (chunk("sign-in-form"), "taken by a shipped chunk"),
        (chunk("Dice Tray"), "id: String should match"),
        (chunk(data={"a": "\ud83d"}), "invalid Unicode"),
        (chunk(titel="x"), "titel: Extra inputs"),
        (chunk(root={"component": "Card", "child": "t"}), "a child must be a component"),
        (chunk(root={"component": "Text", "text": {"path": "/gone"}}), "points at no data"),
        (chunk(kind="page"), 'a page, and only a page, has "slots"'),
        (chunk(kind="page", slots={"main": {}}), "exactly once"),
        (
            chunk(kind="page", slots={"main": {}}, root=CARD | {"child": {"$slot": "main"}}),
            "a Card is",
        ),
        (game("dice-trey"), "There is no chunk 'dice-trey'"),
    ],
)
def test_what_is_refused(tmp_path, entry, error):
    assert error in admit(tmp_path / "mine", entry)[entry["id"]]
    assert own_ids() == set()


def test_a_harvest_replaces_the_last_unless_another_folder_would_break(tmp_path):
    admit(tmp_path / "parts", chunk(), chunk("score-pad"))
    admit(tmp_path / "games", game("dice-tray"))
    assert compose.generate("a board game")["match"] == "board-game"
    assert "taken by a chunk from" in admit(tmp_path / "more", chunk())["dice-tray"]
    assert "There is no chunk" in admit(tmp_path / "parts", chunk(root=CARD))["board-game"]
    assert own_ids() == {"dice-tray", "score-pad", "board-game"}
    (tmp_path / "parts/score-pad.json").unlink()
    admit(tmp_path / "parts", chunk())
    assert admit((tmp_path / "parts").rename(tmp_path / "moved")) == {"dice-tray": ""}
    assert own_ids() == {"dice-tray", "board-game"}


def test_harvests_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: admit(tmp_path / name, chunk(name)), "abcd"))
    assert own_ids() == set("abcd")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_of_chunks_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "mine").mkdir()
    text = json.dumps([chunk(), chunk("score-pad")], indent=2).replace("\n", "\r\n")
    (tmp_path / "mine/ALL.JSON").write_text(text, encoding=encoding)
    assert admit(tmp_path / "mine") == {"dice-tray": "", "score-pad": ""}


def test_a_kept_screen_matches_next_time_and_in_another_process():
    intent = "a volunteer form with name, phone, a shift dropdown and a notes box"
    drafted = compose.generate(intent)
    kept = compose.keep(intent, drafted["draft_plan"])
    again = json.loads(eitherway("compose", "generate", intent.upper(), "--json").stdout)
    assert (again["match"], again["plan"]) == (kept, drafted["draft_plan"])
    assert compose.generate("volunteer form")["match"] == kept
    for other in ("a form", "a volunteer form with name, age and allergies", "a contact form"):
        assert compose.generate(other)["match"] != kept
    later = compose.keep(intent, built("form", fields=["Name"]))
    assert (own_ids(), compose.generate(intent)["match"]) == ({kept, later}, later)


def test_a_kept_screen_wins_over_the_shipped_one_that_it_replaces():
    assert "Kept as" in eitherway("compose", "generate", "login", "--no-match", "--keep").stderr
    assert compose.generate("login")["match"].startswith("kept-login-")
    with pytest.raises(Problem, match="no plan to keep"):
        compose.keep("a pinball game", None)


def test_a_user_s_chunk_may_have_a_built_chunk_s_id_and_stays_in_the_first_format(tmp_path):
    assert admit(tmp_path / "mine", chunk("form"), game("form")) == {"form": "", "board-game": ""}
    assert json.loads(library.harvest_file().read_text())["format"] == 1
    assert texts(placed("form"))[-1] == "Roll"
    assert "Age" in texts(compose.generate("Mine", plan=built("form", fields=["Age"])))


def test_a_newer_harvest_is_refused():
    library.harvest_file().write_text('{"format": 4}')
    with pytest.raises(Problem, match="Upgrade eitherway"):
        compose.generate("sign in")
