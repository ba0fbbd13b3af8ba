"""Drafts for a request that names a subject and few parts, or none."""

from collections import Counter
from html import escape

import pytest

from eitherway.apps import compose
from eitherway.apps.compose._corpus.entries import FieldSpec
from eitherway.apps.compose._corpus.plans import stacked_plan
from eitherway.apps.compose._specs.fields import type_of
from eitherway.apps.compose._specs.from_outline import placements_of
from eitherway.apps.compose._subjects.catalog import subjects
from tests.support.compose import specs


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        ("blood pressure tracker", {"table": ["Date", "Systolic", "Diastolic", "Pulse"]}),
        ("a blood pressure form", {"form": ["Date", "Systolic", "Diastolic", "Pulse"]}),
        ("recruiting kanban", {"board": ["Applied", "Interview", "Offer", "Rejected"]}),
        (
            "a list of users with search and filters",
            {
                "search-box": [],
                "form": ["Status", "Date"],
                "list": ["Photo", "Full name", "Role", "Email", "Phone"],
            },
        ),
        ("school lunch menu", {"list": ["Dish", "Description", "Diet", "Price"]}),
        (
            "a habit tracker with a goal",
            {"table": ["Habit", "Streak", "This week", "Today", "Goal"]},
        ),
        (
            "a ferry reservation form",
            {"form": ["Your name", "Phone", "Date", "Time", "Guests", "Notes"]},
        ),
    ],
)
def test_a_subject_gives_the_fields_that_the_request_leaves_out(intent, expected):
    assert specs(compose.generate(intent)["draft_plan"]) == expected


@pytest.mark.parametrize(
    ("intent", "expected"),
    [
        ("a blood pressure form with arm and cuff size", {"form": ["Arm", "Cuff size"]}),
        ("a habit tracker with cue, craving and reward", {"table": ["Cue", "Craving", "Reward"]}),
        (
            "I groom dogs. Could owners put their name, the breed and whether it bites?",
            {"form": ["Name", "Breed", "Whether it bites"]},
        ),
        (
            "I let rooms. Could people put family name, monthly rent and roughly how long?",
            {"form": ["Family name", "Monthly rent", "Roughly how long"]},
        ),
    ],
)
def test_a_request_that_lists_its_fields_gets_only_those(intent, expected):
    assert specs(compose.generate(intent)["draft_plan"]) == expected


@pytest.mark.parametrize(
    ("intent", "first"),
    [
        ("a list of volunteers with shift, phone and expiry date", "Name"),
        ("a table of boxes with room, weight and contents", "Name"),
        ("a table of sales with region, amount and rep", "Region"),
        ("a table of volunteers with shift, name and phone", "Shift"),
        ("a table of volunteers with columns for shift, phone and area", "Shift"),
        ("a table of readings with date, depth and flow", "Date"),
    ],
)
def test_each_row_says_which_item_it_is_unless_the_columns_are_given(intent, first):
    [labels] = specs(compose.generate(intent)["draft_plan"]).values()
    assert labels[0] == first


def test_a_confirmation_says_what_was_confirmed():
    page = compose.render_html(
        compose.generate("a page confirming that the order was cancelled")["draft"]
    )
    assert ("The order was cancelled" in page, "Thank" in page) == (True, False)


def test_a_draft_leaves_the_subject_as_it_was():
    compose.generate("a habit tracker with a mood")
    assert "Mood" not in specs(compose.generate("my habit tracker")["draft_plan"])["table"]


def test_no_two_subjects_share_a_name():
    names = Counter(name for subject in subjects() for name in (*subject.names, *subject.vague))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_subject_draws_all_its_fields():
    for subject in subjects():
        sections = [subject.section(layout) for layout in subject.lines]
        assert set(subject.shown) <= set(subject.lines), subject.title
        placed = [one for section in sections for one in placements_of(section)]
        plan = stacked_plan(subject.title, placed).model_dump()
        page = compose.render_html(compose.generate("Mine", plan=plan)["messages"])
        page = page.replace("&#39;", "&#x27;")
        labels = [p.label for one in sections if one.layout != "chart" for p in one.parts]
        labels = [one for one in labels if type_of(FieldSpec(label=one)) != "image"]
        assert [one for one in labels if escape(one) not in page] == []
