"""Keeps a lifter's weekly snapshots up to date, recomputing only those that changed."""

import threading
from collections import defaultdict
from datetime import date, timedelta

from eitherway.apps.coach._brief_decision import authored_brief, weeks_brief
from eitherway.apps.coach._data import sets, weeks
from eitherway.apps.coach._data.lifters import NOT_STORED, Lifter
from eitherway.apps.coach._data.tables import database
from eitherway.apps.coach._programme_file import current_programme
from eitherway.apps.coach._training.history import monday_of
from eitherway.apps.coach._weeks.brief import Offer
from eitherway.apps.coach._weeks.facts import Facts, facts_by_week
from eitherway.apps.coach._weeks.snapshot import AuthoredBrief, Snapshot, gate_of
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
    def __init__(self, lifter: Lifter, intelligence: bool) -> None:
        decide = weeks_brief.using(tags={"user_id": lifter.id})
        programme, mode, today = current_programme(), mode_in_force(decide), date.today()
        with database.reading() as connection:
            self._facts = facts_by_week(sets.history(connection, lifter.id), programme, today)
            self._stored = weeks.stored(connection, lifter.id)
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
        by_code = by_model = None
        if old and old.facts == facts:
            by_model = old.by_model and self._in_current_unit(old.by_model, facts)
            another_try = gate == "active_week" and (retry or old.model != self._model)
            if old.gate == gate and old.unit == self._unit and not another_try:
                by_code = old.by_code
        # A failed request is not stored for an inactive week, which code writes anyway.
        failed = requested and requested.source != "llm"
        brief = None if failed and gate == "inactive_week" else requested
        if not (brief or by_code or (by_model and self._enabled)):
            brief = self.write_brief(monday)
        if brief:
            by_code, by_model = (None, brief) if brief.source == "llm" else (brief, by_model)
        return Snapshot(
            id=old.id if old else None,
            facts=facts,
            unit=self._unit,
            gate=gate,
            model=self._model if gate == "active_week" else None,
            by_code=by_code,
            by_model=by_model,
        )

    def save(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        changed = [s for s in snapshots if s != self._stored.get(s.facts.monday)]
        if changed and self._lifter_id == NOT_STORED:
            return snapshots
        if changed:
            with database.writing() as connection:
                for new in changed:
                    self._stored[new.facts.monday] = weeks.save(connection, self._lifter_id, new)
        return [self._stored[snapshot.facts.monday] for snapshot in snapshots]

    def _facts_of(self, monday: date) -> Facts:
        return self._facts.get(monday) or Facts(monday=monday)

    def _is_active(self, monday: date) -> bool:
        return monday in (self._this_week, self.latest)

    def _in_current_unit(self, authored: AuthoredBrief, facts: Facts) -> AuthoredBrief:
        reworded = authored.brief.reworded(Offer.of(facts, Units(self._unit)))
        return authored.model_copy(update={"brief": reworded})
