"""No two pages or sentences give different maxes for one day, and each stated reason is true."""

import re
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.lifters import BARBELL, PROGRAMME
from eitherway.apps.coach._planning import _resolve_max
from eitherway.apps.coach._training.formula import prescribe
from eitherway.apps.coach._training.history import LoggedSet, monday_of
from eitherway.apps.coach._training.plan import complete
from eitherway.apps.coach._training.profile import Profile
from eitherway.apps.coach._training.signals import CheckIn, gather
from eitherway.apps.coach._training.ticking import SetEntry, parts_of, to_logged_set
from eitherway.apps.coach._training.workout import Workout
from eitherway.apps.coach._weeks.facts import facts_by_week
from eitherway.apps.coach._weeks.statements import statements
from eitherway.apps.coach._weeks.units import Units

events = st.tuples(
    st.sampled_from([1, 2, 7, 7, 7, 25, 160]),
    st.sampled_from(["ticked", "ticked", "ticked", "imported", "typed"]),
    st.sampled_from([0.6, 0.9, 0.97, 1, 1, 1.1, 1.25]),
    st.sampled_from([-5, -1, 0, 0, 0, 3]),
    st.sampled_from([None, None, 6, 8, 8.5, 10]),
)


def typed(kg, at, before=()):
    return Profile(maxes_kg={"squat": kg}, typed_at={"squat": at}, typed_before={"squat": before})


def plan(profile, history, day, week):
    kg, source = _resolve_max("squat", None, profile, history, PROGRAMME)
    given = CheckIn(), PROGRAMME, profile.typed("squat")
    signals = gather("squat", week, day, kg, BARBELL, history, *given)
    formula = complete(prescribe(signals, PROGRAMME), signals, PROGRAMME)
    return Workout.model_construct(
        id=str(day), signals=signals, max_source=source, formula=formula, llm=None
    )


@given(st.lists(events, min_size=1, max_size=10))
def test_whatever_a_lifter_does(story):
    now, history = datetime.combine(date(2025, 1, 6), time(18)), []
    profile = typed(140, now)
    for week, (days, kind, share, more_reps, rpe) in enumerate(story, 1):
        workout = plan(profile, history, (now := now + timedelta(days)).date(), week)
        for days_said, since in re.findall(r"(\d+) days since (\w+)", str(workout.plan.rationale)):
            then = history[-1].at if since == "the" else profile.typed_at["squat"]
            assert int(days_said) == (now - then).days
        part = next(part for part in parts_of(workout, {}) if part.key == "main")
        weight = max(40, round(part.rows[0].planned.weight * share))
        entry = SetEntry(weight=weight, reps=max(0, part.rows[0].planned.reps + more_reps), rpe=rpe)
        if kind == "typed":
            profile = typed(140 * share, now, profile.typed("squat"))
        elif kind == "imported":
            history.append(LoggedSet(now, "Squat", weight, max(1, entry.reps), rpe=rpe))
        else:
            history += [
                to_logged_set(workout, part, row, entry, now, PROGRAMME) for row in part.rows
            ]

        by_day = profile.strength("squat", history, PROGRAMME).by_day
        next_plan = plan(profile, history, now.date(), week).signals.one_rep_max
        assert next_plan == profile.in_own_unit(by_day[now.date()])
        facts = facts_by_week(history, PROGRAMME, profile, now.date()).get(monday_of(now.date()))
        said = " ".join(one.text for one in statements(facts, Units("kg"))) if facts else ""
        figures = re.findall(r"(?:max (?:\w+ to|held at)|(?:starts at|yet:) squat) ([\d.]+)", said)
        assert all(abs(float(figure) - next_plan) < 0.11 for figure in figures)
        assert figures or not facts or facts.compared_with

    for (_, before), (day, after) in pairwise(sorted(by_day.items())):
        if after.day == day and after.cause == "progress":
            assert after.kg > before.kg
        if after.day == day and after.cause in ("missed", "hard", "break"):
            assert after.kg < before.kg
        if after.day == day and after.cause == "missed":
            assert any(s.reps < (s.planned_reps or 1) for s in history if s.at.date() == day)
