"""The data for each chart. `static/charts.js` draws it, and the page also shows it as a table."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from eitherway._console.periods import Period
from eitherway._evidence.summary import Summary
from eitherway._store.counts import HOUR

Series = dict[str, object]

_PATHS = {"rule": "Rule", "llm": "Model", "fallback": "Fell back"}
_MAX_BINS = 20


@dataclass(frozen=True)
class Chart:
    """Stacked bars. Plotly reads markup in a label, so no label may come from a record."""

    axis: str
    labels: list[str]
    series: list[Series]
    """Each has a `name`, `values`, and a `colour` that names a variable in the stylesheet."""


def volume(summary: Summary, period: Period) -> Chart:
    starts, hourly = period.starts(), period.span == HOUR
    labels = [f"{datetime.fromtimestamp(s, UTC):{'%H:00' if hourly else '%d %b'}}" for s in starts]
    series: list[Series] = [
        {"name": name, "colour": path, "values": [summary.volume[s][path] for s in starts]}
        for path, name in _PATHS.items()
    ]
    other = [sum(n for path, n in summary.volume[s].items() if path not in _PATHS) for s in starts]
    if any(other):  # Sources that a newer release logged.
        series.append({"name": "Other", "colour": "quiet", "values": other})
    return Chart("Hour, UTC" if hourly else "Day, UTC", labels, series)


def scores(by_score: Counter[float]) -> Chart | None:
    if not (by_score := Counter({s: n for s, n in by_score.items() if n > 0 and math.isfinite(s)})):
        return None
    largest = max(map(abs, by_score))
    # Scores are counted to two significant figures, so narrower bins would show false gaps.
    min_width = 10 ** (math.floor(math.log10(largest * 0.999 if largest > 1e-300 else 1)) - 1)
    span = max(by_score) / min_width - min(by_score) / min_width
    width = min_width * next(step for step in (1, 2, 5, 10, 20) if span / step <= _MAX_BINS)
    bins: Counter[int] = Counter()
    for score, calls in by_score.items():
        bins[math.floor(round(score / width, 6))] += calls
    shown = range(min(bins), max(bins) + 1)
    series: Series = {"name": "Calls", "colour": "rule", "values": [bins[n] for n in shown]}
    return Chart("Score, from", [f"{n * width:.3g}" for n in shown], [series])
