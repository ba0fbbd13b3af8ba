"""The data of each chart. `static/charts.js` draws it, and the page also gives it as a table."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from eitherway._console.periods import Period
from eitherway._evidence.summary import Summary
from eitherway._store.counts import HOUR

_PATHS = {"rule": "Rule", "llm": "Model", "fallback": "Fell back"}
_MOST_BINS = 20


@dataclass(frozen=True)
class Chart:
    """Stacked bars. Plotly reads markup in a label, so no label may come from a record."""

    axis: str
    labels: list[str]
    series: list[dict[str, object]]
    """Each with a `name`, a `colour` of the stylesheet's, and `values`."""


def volume(summary: Summary, period: Period) -> Chart:
    starts, hourly = period.starts(), period.span == HOUR
    labels = [f"{datetime.fromtimestamp(s, UTC):{'%H:00' if hourly else '%d %b'}}" for s in starts]
    series: list[dict[str, object]] = [
        {"name": name, "colour": path, "values": [summary.volume[s][path] for s in starts]}
        for path, name in _PATHS.items()
    ]
    other = [sum(n for path, n in summary.volume[s].items() if path not in _PATHS) for s in starts]
    if any(other):  # Sources that a newer release logged.
        series.append({"name": "Other", "colour": "quiet", "values": other})
    return Chart("Hour, UTC" if hourly else "Day, UTC", labels, series)


def scores(counted: Counter[float]) -> Chart | None:
    if not (counted := Counter({s: n for s, n in counted.items() if n > 0 and math.isfinite(s)})):
        return None
    largest = max(map(abs, counted))
    # Scores are counted to two figures, so a narrower bin than this would show false gaps.
    finest = 10 ** (math.floor(math.log10(largest * 0.999 if largest > 1e-300 else 1)) - 1)
    span = max(counted) / finest - min(counted) / finest
    width = finest * next(step for step in (1, 2, 5, 10, 20) if span / step <= _MOST_BINS)
    bins: Counter[int] = Counter()
    for score, calls in counted.items():
        bins[math.floor(round(score / width, 6))] += calls
    shown = range(min(bins), max(bins) + 1)
    series: dict[str, object] = {
        "name": "Calls",
        "colour": "rule",
        "values": [bins[number] for number in shown],
    }
    return Chart("Score, from", [f"{number * width:.3g}" for number in shown], [series])
