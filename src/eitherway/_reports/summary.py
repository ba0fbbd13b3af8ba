"""Sums up each decision's calls over a period, from the store's running counts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from eitherway._base.vocabulary import FAULTS, REASONS, SKIPS
from eitherway._base.wording import percent
from eitherway._reports.cost import Spending
from eitherway._statistics.intervals import percentile, wilson_interval
from eitherway._store import checks, counts, feedback
from eitherway._store.db.sql import Sql

_MIN_OVERRIDES = 3  # One unhappy user of a new rule is not a trend.
_PATH_BY_REASON: dict[str, str] = {
    "learned": "learner",
    "corrected": "learner",  # The model was asked, but its answer was not served.
    "cached": "cache",
    "paused": "paused",
    **dict.fromkeys(FAULTS, "fallback"),
}


@dataclass
class Traffic:
    """The calls of a decision, or of one of its rules."""

    name: str
    answers: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Calls by source and reason."""
    audited: int = 0
    failed_audits: Counter[str] = field(default_factory=Counter)
    failed_shadow_calls: Counter[str] = field(default_factory=Counter)
    """Failed audits and shadow calls are both counted by cause."""
    agreed: int = 0
    differed: int = 0
    overridden: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)

    @property
    def calls(self) -> int:
        return self.answers.total()

    @property
    def compared(self) -> int:
        return self.agreed + self.differed

    @property
    def sources(self) -> Counter[str]:
        return self._sum_by(lambda source, _: source)

    @property
    def reasons(self) -> Counter[str]:
        return self._sum_by(lambda _, reason: reason)

    @property
    def fallbacks(self) -> Counter[str]:
        return Counter({reason: n for reason, n in self.reasons.items() if reason in FAULTS})

    @property
    def paths(self) -> Counter[str]:
        """Calls by who answered, as `path_of` names them."""
        return self._sum_by(path_of)

    @property
    def agreement_interval(self) -> tuple[float, float] | None:
        return wilson_interval(self.agreed, self.compared) if self.compared else None

    @property
    def override_rate(self) -> float:
        return self.overridden / self.calls if self.calls else 0.0

    def as_json(self) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "sources": dict(self.sources),
            "reasons": dict(self.reasons),
            "answers": listed(self.answers),
            "fell_back": self.fallbacks.total(),
            "audited": self.audited,
            "failed_audits": dict(self.failed_audits),
            "failed_shadow_calls": dict(self.failed_shadow_calls),
            "compared": self.compared,
            "agreed": self.agreed,
            "agreement_interval": self.agreement_interval,
            "overridden": self.overridden,
            "override_rate": self.override_rate,
            "verdicts": dict(self.verdicts),
        }

    def _sum_by(self, group_of: Callable[[str, str], str]) -> Counter[str]:
        sums: Counter[str] = Counter()
        for (source, reason), calls in self.answers.items():
            sums[group_of(source, reason)] += calls
        return sums


@dataclass
class Summary(Traffic):
    rules: dict[str, Traffic] = field(default_factory=dict)
    times: Counter[float] = field(default_factory=Counter)
    scores: Counter[float] = field(default_factory=Counter)
    spending: defaultdict[tuple[str, int], Spending] = field(
        default_factory=lambda: defaultdict(Spending)
    )
    """By model and day."""
    unchecked: list[checks.Unchecked] = field(default_factory=list)

    def rule(self, name: str) -> Traffic:
        return self.rules.get(name) or self.rules.setdefault(name, Traffic(name))

    @property
    def avoided_calls(self) -> int:
        """Calls that were skipped or cached, less those that were audited."""
        return sum(self.reasons[reason] for reason in (*SKIPS, "cached")) - self.audited

    def latency_at(self, share: float) -> float | None:
        return percentile(self.times, share)

    def spent(self, measure: str) -> int:
        return sum(getattr(spending, measure) for spending in self.spending.values())

    def count(self, start: int, measure: str, label: str, amount: int) -> None:
        """Add one of the running counts that `_store.counts` describes."""
        source, is_call, reason = measure.partition(":")
        if is_call:
            for traffic in (self, self.rule(label)):
                traffic.answers[source, reason] += amount
        elif measure == "elapsed":
            self.times[counts.seconds_of(label)] += amount
        elif measure == "score":
            self.scores[float(label)] += amount
        elif measure in ("audited", "agreed", "differed"):
            _increment(measure, amount, self, self.rule(label))
        elif measure in Spending.__slots__:  # A newer release may count other measures.
            _increment(measure, amount, self.spending[label, start - start % counts.DAY])


def summarise(
    sql: Sql, decision: str | None = None, since: float = 0, *, failed_checks: bool = True
) -> list[Summary]:
    summaries: dict[str, Summary] = {}
    for start, name, measure, label, amount in counts.read(sql, decision, since):
        summary = summaries.get(name) or summaries.setdefault(name, Summary(name))
        summary.count(start, measure, label, amount)
    for name, rule, amount in feedback.count_overrides(sql, decision, since):
        if name in summaries:
            _increment("overridden", amount, summaries[name], summaries[name].rule(rule))
    for name, rule, verdict, amount in feedback.count_verdicts(sql, since):
        if name in summaries:
            for traffic in (summaries[name], summaries[name].rule(rule)):
                traffic.verdicts[verdict] += amount
    for summary in summaries.values() if failed_checks else ():
        _add_failed_checks(sql, summary, since)
    return [summaries[name] for name in sorted(summaries) if summaries[name].calls > 0]


def _add_failed_checks(sql: Sql, summary: Summary, since: float) -> None:
    """Count failed audits and shadow calls. They have no running counts, but a partial index."""
    for rule, reason, cause, amount in checks.count_failed(sql, summary.name, since):
        for traffic in (summary, summary.rule(rule)):
            failed = traffic.failed_audits if reason in SKIPS else traffic.failed_shadow_calls
            failed[cause] += amount
    if summary.failed_audits:
        summary.unchecked = checks.unchecked_rules(sql, summary.name, since)


def listed(answers: Counter[tuple[str, str]]) -> list[dict[str, Any]]:
    """List calls by source and reason, in the order of `REASONS`, with unknown reasons last."""
    rank: dict[str, int] = {reason: index for index, reason in enumerate(REASONS)}
    in_order = sorted(answers.items(), key=lambda item: rank.get(item[0][1], len(rank)))
    return [{"source": s, "reason": r, "calls": calls} for (s, r), calls in in_order]


def path_of(source: str, reason: str) -> str:
    """Return who answered: `rule`, `learner`, `cache`, `llm`, `paused` or `fallback`."""
    if source not in ("rule", "llm"):  # A newer release logged it.
        return "other"
    return _PATH_BY_REASON.get(reason, source)


def _increment(attribute: str, amount: int, *targets: object) -> None:
    for target in targets:
        setattr(target, attribute, getattr(target, attribute) + amount)


def alarms(summary: Summary, limit: float) -> dict[str | None, str]:
    """Warn, by rule, of too many overrides. The key is None if they span several rules."""
    found: dict[str | None, str] = {}
    for rule, traffic in (*summary.rules.items(), (None, summary)):
        is_over_limit = traffic.overridden >= _MIN_OVERRIDES and traffic.override_rate > limit
        if is_over_limit and not (rule is None and found):
            what = repr(summary.name) if rule is None else f"rule {rule!r} of {summary.name!r}"
            found[rule] = (
                f"People overrode {traffic.overridden:,} of the {traffic.calls:,} answers under "
                f"{what} ({traffic.override_rate:.0%}), past the limit of {percent(limit)}."
            )
    return found
