"""Renders a valid surface as one HTML file with no script. The template escapes every value."""

import itertools
from functools import cache
from typing import TYPE_CHECKING, Any

from eitherway.apps.compose._a2ui import markdown
from eitherway.apps.compose._a2ui.dates import input_value
from eitherway.apps.compose._a2ui.surface import Surface
from eitherway.apps.compose._a2ui.tree import Node, Tree

if TYPE_CHECKING:
    from jinja2 import Template

_FLEX = {"start": "flex-start", "end": "flex-end"} | {
    f"space{value}": f"space-{value.lower()}" for value in ("Between", "Around", "Evenly")
}
# Glyphs that most fonts have, so that no icon font is needed.
_ICONS = {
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
}


def as_html(
    surface: Surface, title: str, *, note: str = "", whole_page: bool = True, with_ids: bool = False
) -> str:
    """`note` is shown above the UI. Without `whole_page`, only the `main` element is returned."""
    root = Tree(surface).node()
    return _template().render(
        root=root,
        title=title,
        note=note,
        whole_page=whole_page,
        with_ids=with_ids,
        serial=itertools.count(1),
        has_only_a_dialog=_is_only_a_dialog(root),
    )


def _is_only_a_dialog(node: Node) -> bool:
    """Such a page is drawn with its dialog open, or it would show nothing but a button."""
    children = [] if node.kind == "Modal" else [*itertools.islice(node.children(), 2)]
    return _is_only_a_dialog(children[0]) if len(children) == 1 else node.kind == "Modal"


def _glyph(name: Any) -> str:
    return next((glyph for glyph, names in _ICONS.items() if name in names.split()), "●")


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
        markdown=markdown.as_html,
        glyph=_glyph,
        flex=lambda value: _FLEX.get(value, value),
        input_value=input_value,
        next=next,
    )
    return environment.get_template("surface.html")
