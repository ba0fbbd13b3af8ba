"""An estimate as one page of HTML, with no script, that needs no other file.

It has the names of the columns and the answers, and no row's input.
"""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from eitherway._base.jsonable import sanitize
from eitherway._base.wording import brief, percent, share
from eitherway._batch.estimate import wording
from eitherway._batch.estimate.report import AnswerFigures, Estimate

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 260, 50, 30, 12, 50
_ANSWERS_SHOWN = 12


def render(found: Estimate, name: str) -> str:
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    code = f"<h2>To start</h2><pre>{escape(found.code)}</pre>" if found.pays and found.code else ""
    page = template.substitute(
        name=escape(name),
        verdict=escape(wording.verdict(found)),
        findings=_paragraphs(wording.findings(found)),
        growth=_growth(found) if found.growth else "",
        answers=_answers(found.answers) if found.skipped else "",
        code=code,
        method=_paragraphs(wording.method(found)),
    )
    return sanitize(page)


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _growth(found: Estimate) -> str:
    def x(calls: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * calls / found.simulated, 1)

    def y(skipped: float) -> float:
        return round(_TOP + (_HEIGHT - _TOP - _BOTTOM) * (1 - skipped), 1)

    parts = []
    for level in (0, 0.25, 0.5, 0.75, 1):
        parts.append(
            f'<line x1="{x(0)}" x2="{x(found.simulated)}" y1="{y(level)}" y2="{y(level)}"/>'
        )
        parts.append(
            f'<text x="{x(0) - 8}" y="{y(level) + 5}" text-anchor="end">{level:.0%}</text>'
        )
    points = [(x(point["calls"]), y(point["skipped"])) for point in found.growth]
    parts.append(f'<polyline points="{x(0)},{y(0)} {" ".join(f"{a},{b}" for a, b in points)}"/>')
    parts += (f'<circle cx="{a}" cy="{b}" r="4"/>' for a, b in points)
    ticks = [(x(point["calls"]), y(0) + 20, f"{point['calls']:,}") for point in found.growth[1::2]]
    for a, b, text in (*ticks, (x(found.simulated / 2), _HEIGHT - 6, "Calls so far")):
        parts.append(f'<text x="{a}" y="{b}" text-anchor="middle">{text}</text>')
    about = f"The share of calls that skip the model reaches {found.skipped:.0%}"
    return (
        f'<h2>Calls that skip the model</h2><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{about}">{"".join(parts)}</svg>'
    )


def _answers(answers: list[AnswerFigures]) -> str:
    first, rest = answers[:_ANSWERS_SHOWN], answers[_ANSWERS_SHOWN:]
    more = f"<details><summary>The other {len(rest):,}</summary>{_table(rest)}</details>"
    return (
        "<h2>Each answer, the most missed first</h2>"
        '<p class="quiet">Missed is the share of the model\'s calls with that answer to which the '
        f"learner gave another. A full bar is the limit.</p>{_table(first)}{more if rest else ''}"
    )


def _table(answers: list[AnswerFigures]) -> str:
    rows = "".join(
        f'<tr><td>{escape(brief(one.answer))}</td><td class="n">{one.calls:,}</td>'
        f'<td class="n">{share(one.missed)} of {percent(one.max_missed)}</td><td>{_bar(one)}</td>'
        f"<td>{escape(wording.confusions(one))}</td></tr>"
        for one in answers
    )
    figures = '<th class="n">Calls</th><th class="n">Missed</th>'
    header = f"<th>Answer</th>{figures}<th></th><th>Taken for</th>"
    return f'<div class="scrolls"><table><tr>{header}</tr>{rows}</table></div>'


def _bar(one: AnswerFigures) -> str:
    used = one.missed / one.max_missed
    kind = "over" if used > 1 else ""
    return f'<div class="bar"><div class="{kind}" style="width: {min(1, used):.0%}"></div></div>'
