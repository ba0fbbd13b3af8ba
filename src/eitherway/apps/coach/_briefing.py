"""Keeps a lifter's weekly snapshots up to date, recomputing only those that changed."""

import contextlib
import threading
from collections import defaultdict
from datetime import date, timedelta

from eitherway.apps.coach._brief_decision import authored_brief, weeks_brief
from eitherway.apps.coach._data import lifters, sets, weeks
from eitherway.apps.coach._data.lifters import NOT_STORED, Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import monday_of
from eitherway.apps.coach._weeks.brief import Offer, by_code
from eitherway.apps.coach._weeks.facts import Facts, facts_by_week
from eitherway.apps.coach._weeks.snapshot import ESTIMATOR, AuthoredBrief, Snapshot, gate_of
from eitherway.apps.coach._weeks.units import Units
from eitherway.plugin import Problem, mode_in_force, model_in_force

# A page that is reloaded while the model writes must wait for that brief, not ask for another.
_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)


def every_week(lifter: Lifter, *, intelligence: bool = True, retry: bool = False) -> list[Snapshot]:
    """Return a snapshot of every week, from the first with training to the last.

    Args:
        retry: Also recompute an active week whose brief the model failed to write.
    """
    with _locks[lifter.id]:
        calendar = _Weeks(lifter, intelligence)
        return calendar.save([calendar.snapshot(day, retry=retry) for day in calendar.mondays()])


def every_week_at_once(lifter: Lifter, *, retry: bool = False) -> list[Snapshot]:
    """As `every_week`, but code's brief stands in for any that the model has yet to choose."""
    lock = _locks[lifter.id]
    is_free = lock.acquire(blocking=False)
    try:
        calendar = _Weeks(lifter, intelligence=True, waits=False)
        found = [calendar.snapshot(day, retry=retry) for day in calendar.mondays()]
        finished = [one for one in found if one.shown.reason != "pending"]
        if is_free:
            calendar.save(finished)
    finally:
        if is_free:
            lock.release()
    if is_free and len(finished) < len(found):
        threading.Thread(target=_finish, args=(lifter, retry), daemon=True).start()
    return found


def _finish(lifter: Lifter, retry: bool) -> None:
    with contextlib.suppress(Problem, OSError):  # The next page meets the same fault, and shows it.
        every_week(lifter, retry=retry)


def one_week(
    lifter: Lifter,
    day: date | None,
    *,
    intelligence: bool = True,
    generate: bool = False,
    replaces: str | None = None,
) -> Snapshot:
    """Return the snapshot of the week that holds `day`, or else of the latest with training.

    Args:
        replaces: The id of the brief that the lifter saw. If the model has replaced that already,
            it is not asked again.
    """
    if day and day.year == date.max.year:
        raise Problem(f"{day} is too far ahead. Give a date in the week that you want.")
    with _locks[lifter.id]:
        calendar = _Weeks(lifter, intelligence)
        monday = monday_of(day) if day else calendar.latest
        generate = generate and not (
            replaces and calendar.models_brief(monday) not in (None, replaces)
        )
        requested = calendar.write_brief(monday, on_demand=True) if generate else None
        (snapshot,) = calendar.save([calendar.snapshot(monday, requested)])
    if requested and requested.source == "rule":  # Report the failure, but keep the stored brief.
        return snapshot.model_copy(update={"by_code": requested, "by_model": None})
    return snapshot


class _Weeks:
    def __init__(self, lifter: Lifter, intelligence: bool, *, waits: bool = True) -> None:
        decide = weeks_brief.using(tags={"user_id": lifter.id})
        programme, mode, today = current_programme(), mode_in_force(decide), lifter.profile.today()
        with database.reading() as connection:
            history = sets.history(connection, lifter.id)
            self._stored = weeks.stored(connection, lifter.id)
        self._facts = facts_by_week(history, programme, lifter.profile, today)
        for monday, old in self._stored.items():  # A week that an earlier release wrote stays.
            new = old.estimator < ESTIMATOR and self._facts.get(monday)
            if new and new.without_estimates() == old.facts.without_estimates():
                self._facts[monday] = old.facts
        self._waits = waits
        self._lifter_id, self._unit = lifter.id, lifter.profile.barbell.unit
        self._enabled = (
            intelligence and lifter.profile.intelligence and mode not in ("rule", "shadow")
        )
        self._model = model_in_force(weeks_brief)
        self._decide = decide.using(mode=mode, deadline=programme.deadline)
        self._this_week = monday_of(today)
        past = (monday for monday in self._facts if monday <= self._this_week)
        self.latest = max(past, default=max(self._facts, default=self._this_week))

    def mondays(self) -> list[date]:
        """Empty weeks are filled in only up to today, as a mistyped year may be far ahead."""
        first, last = min(self._facts, default=date.max), min(self.latest, self._this_week)
        between = (first + timedelta(weeks=n) for n in range((last - first).days // 7 + 1))
        return sorted({*between, *self._facts})

    def models_brief(self, monday: date) -> str | None:
        stored = self._stored.get(monday)
        return stored.by_model.outcome_id if stored and stored.by_model else None

    def write_brief(self, monday: date, *, on_demand: bool = False) -> AuthoredBrief:
        facts, active = self._facts_of(monday), self._is_active(monday)
        outcome = self._decide(
            facts, self._unit, enabled=self._enabled, active=active, on_demand=on_demand
        )
        return authored_brief(outcome)

    def snapshot(
        self, monday: date, requested: AuthoredBrief | None = None, *, retry: bool = False
    ) -> Snapshot:
        """Bring a week's snapshot up to date. `requested` is a brief just written on demand."""
        facts, old = self._facts_of(monday), self._stored.get(monday)
        gate = gate_of(facts, enabled=self._enabled, wanted=self._is_active(monday))
        of_code = by_model = None
        if old and old.facts == facts:
            by_model = old.by_model and self._in_current_unit(old.by_model, facts)
            another_try = gate == "active_week" and (retry or old.model != self._model)
            if old.gate == gate and old.unit == self._unit and not another_try:
                of_code = old.by_code
        # A failed request is not stored for an inactive week, which code writes anyway.
        failed = requested and requested.source != "llm"
        brief = None if failed and gate == "inactive_week" else requested
        if not (brief or of_code or (by_model and self._enabled)):
            is_slow = gate == "active_week" and self._model and not self._waits
            brief = self._stand_in(facts) if is_slow else self.write_brief(monday)
        if brief:
            of_code, by_model = (None, brief) if brief.source == "llm" else (brief, by_model)
        return Snapshot(
            id=old.id if old else None,
            facts=facts,
            unit=self._unit,
            gate=gate,
            model=self._model if gate == "active_week" else None,
            by_code=of_code,
            by_model=by_model,
            estimator=old.estimator if old and old.facts == facts else ESTIMATOR,
        )

    def save(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        changed = [s for s in snapshots if s != self._stored.get(s.facts.monday)]
        if changed and self._lifter_id == NOT_STORED:
            return snapshots
        if changed:
            with lifters.editing(self._lifter_id) as (connection, _):  # Unless they have left.
                for new in changed:
                    self._stored[new.facts.monday] = weeks.save(connection, self._lifter_id, new)
        return [self._stored[snapshot.facts.monday] for snapshot in snapshots]

    def _stand_in(self, facts: Facts) -> AuthoredBrief:
        brief = by_code(Offer.of(facts, Units(self._unit)), with_focus=True)
        return AuthoredBrief(brief=brief, reason="pending", detail=None, outcome_id="")

    def _facts_of(self, monday: date) -> Facts:
        return self._facts.get(monday) or Facts(monday=monday)

    def _is_active(self, monday: date) -> bool:
        return monday in (self._this_week, self.latest)

    def _in_current_unit(self, authored: AuthoredBrief, facts: Facts) -> AuthoredBrief:
        reworded = authored.brief.reworded(Offer.of(facts, Units(self._unit)))
        return authored.model_copy(update={"brief": reworded})
