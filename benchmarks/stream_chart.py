"""Draws the share of calls that skip the model, as a stream goes on."""

from collections.abc import Sequence
from statistics import fmean

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 320, 56, 700, 70, 270
STEP = 250
INK, QUIET, LINE, ACCENT = "#1f2328", "#59636e", "#d1d9e0", "#1a7f64"


def svg(runs: Sequence[Sequence[bool]], differing: float) -> str:
    """Each run says, call by call, whether the model was skipped."""
    calls = len(runs[0])
    starts = range(0, calls - STEP + 1, STEP)
    shares = {at + STEP / 2: [fmean(run[at : at + STEP]) for run in runs] for at in starts}

    def x(call: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * call / calls, 1)

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * share, 1)

    def points(pick, order=list) -> str:
        return " ".join(f"{x(call)},{y(pick(shares[call]))}" for call in order(shares))

    def text(at_x: float, at_y: float, words: str, anchor: str = "start", style: str = "") -> str:
        return f'<text x="{at_x}" y="{at_y}" text-anchor="{anchor}" {style}>{words}</text>'

    overall, last = fmean(map(fmean, runs)), fmean(shares[max(shares)])
    title = "Calls that skip the model, from an empty store"
    subtitle = (
        f"{overall:.0%} of {calls:,} real support messages, audits counted as calls. "
        f"{differing:.1%} of the learner's answers differ from the model's."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="12" fill="{QUIET}">',
        f"<title>{title}: {subtitle}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="#fff"/>',
        text(20, 28, title, style=f'font-size="16" font-weight="600" fill="{INK}"'),
        text(20, 48, subtitle),
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M{LEFT} {y(share)}H{RIGHT}" stroke="{LINE}"/>')
        parts.append(text(LEFT - 8, y(share) + 4, f"{share:.0%}", "end"))
    parts += [text(x(call), BOTTOM + 18, f"{call:,}", "middle") for call in range(0, calls, 2000)]
    parts += [
        f'<polygon points="{points(min)} {points(max, reversed)}" fill="{ACCENT}" opacity=".18"/>',
        f'<polyline points="{points(fmean)}" fill="none" stroke="{ACCENT}" stroke-width="2.5"/>',
        text(RIGHT + 4, y(last) + 4, f"{last:.0%}", style=f'font-weight="600" fill="{ACCENT}"'),
        text(
            x(calls / 2),
            BOTTOM + 38,
            f"Calls so far. Line: the mean of {len(runs)} shuffles. Band: their range.",
            "middle",
        ),
    ]
    return "\n".join([*parts, "</svg>\n"])
