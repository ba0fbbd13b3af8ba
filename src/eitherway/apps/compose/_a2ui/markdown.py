"""Renderers read body text as Markdown, so plain words need escaping and links need checking."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKUP = re.compile(r"[\\`*_\[\]<>~|&]|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def is_markdown(component: dict[str, object]) -> bool:
    return component.get("component") == "Text" and component.get("variant", "body") == "body"


def escaped(line: str) -> str:
    return _MARKUP.sub(lambda found: f"\\{found[0]}", line)


def links_in(text: str) -> list[str]:
    if not re.search(r"[<\[]", text):
        return []
    inline = (
        token for block in _parser(any_link=True).parse(text) for token in block.children or ()
    )
    return [
        str(url)
        for token in inline
        for url in map(token.attrGet, ("href", "src"))
        if url is not None
    ]


def as_html(text: str) -> str:
    """Any HTML in it stays text."""
    return str(_parser(any_link=False).render(text))


@cache
def _parser(*, any_link: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default")
    if any_link:  # By default a dangerous link is not parsed as one, and so would not be seen.
        parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser
