"""Gathers the figures and warnings that `stats` and the console show for a decision."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from eitherway._base import settings
from eitherway._base.vocabulary import LEARNER_RULES
from eitherway._reports import accuracy, learner, standings
from eitherway._reports.bill import Bill, ModelBill, bill, by_model
from eitherway._reports.learner import LearnerReport
from eitherway._reports.standings import RuleStanding, StandingChange
from eitherway._reports.summary import Summary, alarms
from eitherway._store import budgets, controls, tags
from eitherway._store.budgets import Balance
from eitherway._store.controls import Controls
from eitherway._store.db.sql import Sql
from eitherway._store.prices import read_prices
from eitherway._store.record import from_text

_LATEST_CALLS = 500


@dataclass(frozen=True)
class Headlines:
    """The part of a report that is quick enough to read for every decision at once."""

    summary: Summary
    bill: Bill
    models: list[ModelBill]
    balance: Balance | None
    controls: Controls
    alarms: dict[str | None, str]
    has_rule: bool
    """False if its rule has lately returned nothing but None, so that it has no figures."""


@dataclass(frozen=True)
class DecisionReport(Headlines):
    """The whole report. Reading it takes longer the more calls are labelled."""

    labels: accuracy.Report
    learner: LearnerReport | None
    standings: list[RuleStanding]
    standing_changes: list[StandingChange]
    contradictions: list[str]

    def as_json(self) -> dict[str, Any]:
        """Return the decision's entry in `stats --json`, whose fields are public."""
        summary, labels = self.summary, self.labels
        return {
            "decision": summary.name,
            "has_rule": self.has_rule,
            **summary.as_json(),
            "median_seconds": summary.latency_at(0.5),
            "p95_seconds": summary.latency_at(0.95),
            "p99_seconds": summary.latency_at(0.99),
            "model_calls": summary.spent("requests"),
            "input_tokens": summary.spent("input_tokens"),
            "output_tokens": summary.spent("output_tokens"),
            "calls_with_unknown_tokens": summary.spent("unmetered"),
            "cost": asdict(self.bill),
            "models": [*map(asdict, self.models)],
            "budget": self.balance and _budget(self.balance),
            **labels.overall.as_json(),
            "confusions": labels.confusions,
            "fields": [{"field": path, **field.as_json()} for path, field in labels.fields.items()],
            "rules": [
                {"rule": name, **rule.as_json(), **labels.rules[name].as_json()}
                for name, rule in sorted(summary.rules.items())
            ],
            "contradictions": self.contradictions,
            "learner": self.learner and asdict(self.learner),
            "standings": [*map(asdict, self.standings)],
            "standing_changes": [*map(asdict, self.standing_changes)],
        }


def read_headlines(sql: Sql, summaries: Sequence[Summary]) -> list[Headlines]:
    prices, balances, stored = read_prices(sql), budgets.balances(sql), controls.read(sql)
    return [
        Headlines(
            summary=summary,
            bill=bill(summary, prices),
            models=by_model(summary, prices),
            balance=balances.get(summary.name),
            controls=stored.get(summary.name, controls.NONE),
            alarms=alarms(summary, settings.current().override_limit),
            has_rule=_has_rule(sql, summary.name),
        )
        for summary in summaries
    ]


def read_report(sql: Sql, headlines: Headlines, since: float) -> DecisionReport:
    """Complete a report. `since` must be the start of the period that the summary covers."""
    summary = headlines.summary
    current, changes = standings.report(sql, summary.name)
    labels = accuracy.report(sql, summary.name, since, summary.compared)
    return DecisionReport(
        **vars(headlines),
        labels=labels,
        learner=learner.report(sql, summary, since, headlines.bill, labels),
        standings=current,
        standing_changes=changes,
        contradictions=standings.contradictions(sql, summary.name, current, labels),
    )


def warnings(reports: Sequence[DecisionReport]) -> list[str]:
    """List what needs attention, beginning with whatever stops the model."""
    paused = (
        f"{report.summary.name!r} is paused for {tags.shown(pause) or 'all calls'}."
        for report in reports
        for pause in report.controls.pauses
    )
    # Decisions can share a budget, which is then warned of once.
    low = dict.fromkeys(report.balance.warning for report in reports if report.balance)
    unchecked = (rule for report in reports for rule in report.summary.unchecked)
    overridden = (alarm for report in reports for alarm in report.alarms.values())
    contradicted = (line for report in reports for line in report.contradictions)
    return [*map(str, filter(None, (*paused, *low, *unchecked, *overridden, *contradicted)))]


def _has_rule(sql: Sql, decision: str) -> bool:
    latest = sql.read(
        "SELECT rule, rule_value IS NULL, ruling, trust, agrees IS NULL FROM eitherway_records "
        f"WHERE decision = ? ORDER BY id DESC LIMIT {_LATEST_CALLS}",
        decision,
    )
    # `redact` may have removed the answers, but not their trust or their comparisons.
    return not latest or any(
        (from_text(ruling) or {}).get("value") is not None
        if rule in LEARNER_RULES
        else not (is_none and trust == "unsure" and is_uncompared)
        for rule, is_none, ruling, trust, is_uncompared in latest
    )


def _budget(balance: Balance) -> dict[str, Any]:
    cap, spent = balance
    return {
        **{key: getattr(cap, key) for key in ("name", "per", "usd", "calls")},
        "spent": spent._asdict(),
        "left": dict(zip(spent._fields, balance.left, strict=True)),
        "renews_at": cap.period().end.isoformat(),
        "summary": balance.in_words,
    }
