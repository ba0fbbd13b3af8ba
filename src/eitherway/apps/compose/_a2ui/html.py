"""A valid surface as one HTML file, with no script. The template escapes every value."""

import itertools
from functools import cache
from typing import TYPE_CHECKING, Any

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.surface import Surface
from eitherway.apps.compose._a2ui.tree import Tree

if TYPE_CHECKING:
    from jinja2 import Template

_FLEX = {"start": "flex-start", "end": "flex-end"} | {
    f"space{way}": f"space-{way.lower()}" for way in ("Between", "Around", "Evenly")
}
# Signs that most fonts have, in place of an icon font.
_ICONS = {
    sign: names.split()
    for sign, names in {
        "☻": "accountCircle person",
        "+": "add",
        "←": "arrowBack",
        "→": "arrowForward",
        "▤": "attachFile folder print",
        "▦": "calendarToday event",
        "☎": "call phone",
        "▣": "camera photo",
        "✓": "check",
        "✕": "close delete",
        "↓": "download",
        "✎": "edit",
        "!": "error warning",
        "»": "fastForward skipNext",
        "«": "rewind skipPrevious",
        "♥": "favorite",
        "♡": "favoriteOff",
        "?": "help",
        "⌂": "home locationOn",
        "i": "info",
        "◈": "lock lockOpen",
        "✉": "mail",
        "☰": "menu",
        "⋯": "moreHoriz moreVert",
        "‖": "pause",
        "$": "payment shoppingCart",
        "▶": "play send",
        "↻": "refresh",
        "⌕": "search",
        "⚙": "settings",
        "↗": "share",
        "★": "star starHalf",
        "☆": "starOff",
        "■": "stop",
        "↑": "upload",
        "♪": "volumeDown volumeMute volumeOff volumeUp",
    }.items()
}


def as_html(surface: Surface, title: str) -> str:
    return _template().render(root=Tree(surface).node(), title=title, serial=itertools.count(1))


def _sign(name: Any) -> str:
    return next((sign for sign, names in _ICONS.items() if name in names), "●")


@cache
def _template() -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        markdown=markdown.as_html, sign=_sign, flex=lambda way: _FLEX.get(way, way), next=next
    )
    return environment.get_template("surface.html")
