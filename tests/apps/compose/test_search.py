import json
from pathlib import Path

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus.library import Library, shipped_entries
from eitherway.apps.compose._engines.candidates import pre_search
from eitherway.plugin import Problem
from tests.support.processes import eitherway, run_quietly

BASELINE = Path(__file__).with_name("baseline.json")


def test_the_held_out_intents_meet_the_targets_and_the_baseline():
    done = eitherway("compose", "eval", "--baseline", BASELINE, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["validity"], compose.STRONG_MATCH_THRESHOLD) == (0, 1, 40)
    assert report["right_match_rate"] >= 0.55
    assert report["wrong_match_rate"] <= 0.05
    assert sum(report["labels"].values()) == sum(report["score_histogram"].values()) == 250


def test_intents_that_are_not_unicode_get_a_warning_unless_their_encoding_is_named(tmp_path):
    (file := tmp_path / "cases.jsonl").write_text('{"intent": "café", "expected": null}', "cp1252")
    assert "--encoding" in eitherway("compose", "eval", "--intents", file).stderr
    assert eitherway("compose", "eval", "--intents", file, "--encoding", "cp1252").stderr == ""


def test_a_regression_fails_the_eval(tmp_path):
    cases = [("login", "sign-up"), ("checkout", None)]
    lines = (json.dumps({"intent": intent, "expected": expected}) for intent, expected in cases)
    (tmp_path / "cases.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = eitherway(
        "compose", "eval", "--baseline", BASELINE, "--intents", tmp_path / "cases.jsonl"
    )
    assert done.returncode == 1
    assert all(f"{figure}_match_rate went from" in done.stderr for figure in ("right", "wrong"))


@pytest.mark.parametrize(
    ("intent", "match"),
    [
        ("a login page for my bakery", "sign-in"),
        ("bank LOGIN with Google and a forgot password link", "sign-in"),
        ("As a nurse, I want to change my pasword", "change-password"),
        ("a login page with a captcha", None),
        ("a login page without the social buttons", None),
        *((intent, None) for intent in ("not a login page", "login and signup", "a login button")),
        ("profile page with order history", None),
        *((intent, None) for intent in ("cart and checkout", "settings with billing")),
        *((f"{page} page with billing", None) for page in ("product", "help")),
        ("checkout with a discount code box", None),
        ("checkout where you can enter a promo code", None),
        ("A tasks page. It needs a search bar.", None),
        ("a delete account button under the change password form", None),
        ("a terms checkbox on the sign-up page", "sign-up"),
        ("We sell shirts. Build the product page.", "product"),
        ("help me build a login for our product", "sign-in"),
        ("cart with a checkout button", "cart"),
        ("where is my package", "order-tracking"),
        ("login audit trail", None),
        ("weather dashboard", None),
        ("dashboard for my greenhouse sensors", None),
        ("a map for the contact page", None),
        ("list of invoices", None),
        ("contract form", None),
        ("登录页面", None),
        *((f"{what} registration form", None) for what in ("an event", "volunteer", "vehicle")),
        *((intent, None) for intent in ("signup for a yoga class", "emergency contact form")),
        ("user registration", "sign-up"),
        ("a list of users with search and filters", None),
        ("a table of trains with search", None),
        ("a page confirming that the order was cancelled", None),
        *((intent, None) for intent in ("order refund confirmation", "cancelled order thank you")),
        ("a preferences screen with tabs and a modal", None),
        ("a profile page with a video player", None),
        ("weather alerts", None),
        ("checkout: address, card, summary and somewhere for a discount voucher", None),
        ('a login form with a "Team code" field', None),
        *((intent, None) for intent in ("a BarChart", "a BarChart of museum visitors", "dark")),
        ("a sales dashboard with a BarChart", "dashboard"),
        ("a dark login page in Tailwind, with a TextField and a Button", "sign-in"),
        ("Generate A2UI v0.9 JSON messages with surfaceId 'main' for a checkout", "checkout"),
        ("Emit createSurface and updateComponents messages", None),
    ],
)
def test_what_matches(intent, match):
    assert compose.generate(intent)["match"] == match


@pytest.mark.parametrize("form", ["{} page with {}", "{} with a {} section", "{} and {}"])
def test_a_screen_that_the_composition_lacks_is_no_match(form):
    """What it has under another name, or links to, may match: a cart "with checkout"."""
    library = Library(shipped_entries().values())
    screens = [key for key, entry in library.entries.items() if entry.kind == "composition"]
    for lacking in ("order-history", "survey", "chat", "pricing", "team", "help", "dashboard"):
        for screen in set(screens) - {lacking}:
            intent = form.format(screen, lacking).replace("-", " ")
            (best,) = library.index.search(intent, {"composition": 1})
            assert best.score < 40, (intent, best.entry.id)


@pytest.mark.parametrize("noise", ["{} in dark mode", "A2UI JSON for {}", "{}, using Tailwind CSS"])
def test_style_and_protocol_words_move_no_score(noise):
    def scores(intent):
        return [(hit["id"], hit["score"]) for hit in compose.search(intent, kind="composition")]

    for intent in ("a settings page", "a chat screen", "a recipe with comments"):
        assert scores(noise.format(intent)) == scores(intent)


def test_every_entry_is_found_by_its_id():
    for key, entry in shipped_entries().items():
        best = compose.search(key.replace("-", " "), kind=entry.kind)
        assert key in [one["id"] for one in best if one["score"] >= 40]


def test_a_larger_corpus_moves_no_score_and_crowds_out_no_page():
    def scores(library):
        hits = library.index.search("google login form for chekcout", {"composition": 3, "page": 3})
        return [(hit.entry.id, hit.score) for hit in hits]

    shipped = list(shipped_entries().values())
    copies = [
        shipped_entries()[key].model_copy(update={"id": f"copy-{key}-{n}"})
        for key in ("sign-in-form", "survey")
        for n in range(200)
    ]
    misspelt = shipped_entries()["survey"].model_copy(update={"id": "x", "keywords": ("chekcout",)})
    larger = Library([*shipped, *copies, misspelt])
    assert scores(larger) == scores(Library(shipped))
    kinds = [hit.entry.kind for hit in pre_search("sign in form", larger)]
    assert (len(kinds), kinds.count("page")) == (compose.PRE_SEARCH_LIMIT, 5)


def test_search_says_what_earned_a_score():
    shown = eitherway("compose", "search", "login with a captcha", "--limit", 1).stdout
    assert "+50 named: login; -6 not known: captcha; ×0.38 does not fit: captcha" in shown


@pytest.mark.parametrize(
    ("intent", "error"), [(" ?\n", "is empty"), ("a" * 2001, "over the limit")]
)
def test_an_empty_or_huge_intent(intent, error):
    for function in (compose.generate, compose.search):
        with pytest.raises(Problem, match=error):
            function(intent)


def test_a_match_never_loads_the_validator(tmp_path):
    code = """
    from eitherway.apps import compose
    print(compose.generate("sign in")["strategy"], "a2ui" in sys.modules)
    """
    assert run_quietly(tmp_path, code) == "composition-match False\n"
