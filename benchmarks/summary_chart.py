"""Draws the README's chart: accuracy and model calls, before and after learning and reviewing."""

from collections.abc import Mapping

from benchmarks.stream_chart import ACCENT, INK, LINE, QUIET

WIDTH, HEIGHT, BAR, TOP, STEP = 760, 230, 210, 96, 42
LEFTS = (200, 490)


def svg(rows: Mapping[str, tuple[float, float]], calls: int) -> str:
    """Each row has the share of answers that are right, and of calls that ask the model."""
    title = "More answers right, with fewer calls to the model"
    subtitle = f"{calls:,} real support messages, after 3,000 to warm up. Audits count as calls."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="14" fill="{INK}">',
        f"<title>{title}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="#fff"/>',
        f'<text x="20" y="30" font-size="17" font-weight="600">{title}</text>',
        f'<text x="20" y="51" font-size="12" fill="{QUIET}">{subtitle}</text>',
    ]
    for left, heading in zip(LEFTS, ("Answers that are right", "Calls to the model"), strict=True):
        parts.append(f'<text x="{left}" y="{TOP - 12}" font-weight="600">{heading}</text>')
    for number, (name, shares) in enumerate(rows.items()):
        y = TOP + number * STEP
        parts.append(f'<text x="20" y="{y + 18}">{name}</text>')
        for left, share, colour in zip(LEFTS, shares, (ACCENT, QUIET), strict=True):
            parts += [
                f'<rect x="{left}" y="{y}" width="{BAR}" height="26" fill="{LINE}" opacity=".4"/>',
                f'<rect x="{left}" y="{y}" width="{BAR * share:.0f}" height="26" fill="{colour}"/>',
                f'<text x="{left + BAR + 8}" y="{y + 18}" font-weight="600">{share:.0%}</text>',
            ]
    return "\n".join([*parts, "</svg>\n"])
