"""The data for each chart. `static/charts.js` draws it, and the page also shows it as a table."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from eitherway._reports.summary import path_of
from eitherway._store.counts import DAY, HOUR
from eitherway._store.volume import Volume

Series = dict[str, object]

PATHS = {
    "rule": "Rule",
    "learner": "Learner",
    "cache": "Cache",
    "llm": "Model",
    "paused": "Paused",
    "fallback": "Fell back",
}
_MAX_BINS = 20


@dataclass(frozen=True)
class Chart:
    """Stacked bars. Plotly reads markup in a label, so no label may come from a record."""

    axis: str
    labels: list[str]
    series: list[Series]
    """Each has a `name`, `values`, and a `colour` that names a variable in the stylesheet."""
    starts: range | None = None
    """The time of each label, in a chart over time."""
    is_percent: bool = False


def volume(found: Volume, has_rule: bool) -> Chart:
    starts, calls = found.starts, defaultdict[str, Counter[int]](Counter)
    for start, measure, amount in found.calls:
        calls[path_of(*measure.split(":", 1))][start] += amount
    # With no rule, a call that is kept from the model and the learner gets None.
    names = PATHS if has_rule else PATHS | {"rule": "No answer"}
    series: list[Series] = [
        {"name": name, "colour": path, "values": [calls[path][start] for start in starts]}
        for path, name in names.items()
        if calls[path].total()
    ]
    if other := calls["other"]:  # Sources that a newer release logged.
        series.append({"name": "Other", "colour": "quiet", "values": [other[s] for s in starts]})
    return _over_time(starts, series)


def learned_share(found: Volume) -> Chart:
    """A step with no calls has no share: its value is None."""
    calls, learned = Counter[int](), Counter[int]()
    for start, measure, amount in found.calls:
        calls[start] += amount
        learned[start] += amount if path_of(*measure.split(":", 1)) == "learner" else 0
    shares = [round(100 * learned[s] / calls[s]) if calls[s] else None for s in found.starts]
    series: Series = {"name": "Learner", "colour": "learner", "values": shares}
    return replace(_over_time(found.starts, [series]), is_percent=True)


def _over_time(starts: range, series: list[Series]) -> Chart:
    axis, pattern = _time_axis(starts)
    labels = [f"{datetime.fromtimestamp(start, UTC):{pattern}}" for start in starts]
    return Chart(axis, labels, series, starts)


def _time_axis(starts: range) -> tuple[str, str]:
    """The axis's title, and the format of its labels."""
    if starts.step >= HOUR:
        return ("day, UTC", "%d %b") if starts.step == DAY else ("hour, UTC", "%d %b %H:00")
    minutes = starts.step // 60
    number, unit = (minutes, "minute") if minutes else (starts.step, "second")
    step = f"{number} {unit}s" if number > 1 else unit
    first_day = datetime.fromtimestamp(starts[0], UTC)
    return f"{step} from {first_day:%d %b}, UTC", "%H:%M" if minutes else "%H:%M:%S"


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
