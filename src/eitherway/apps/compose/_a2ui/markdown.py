"""Escapes plain text and finds links, because renderers read body text as Markdown."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKUP = re.compile(r"[\\`*_\[\]<>~|&]|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def is_markdown(component: dict[str, object]) -> bool:
    return component.get("component") == "Text" and component.get("variant", "body") == "body"


def escape(line: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", line)


def links_in(text: str) -> list[str]:
    if not re.search(r"[<\[]", text):
        return []
    inline = (
        token for block in _parser(any_link=True).parse(text) for token in block.children or ()
    )
    urls = (token.attrGet(name) for token in inline for name in ("href", "src"))
    return [str(url) for url in urls if url is not None]


def as_html(text: str) -> str:
    """Renders Markdown. Raw HTML in the text is escaped."""
    return str(_parser(any_link=False).render(text))


@cache
def _parser(*, any_link: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default")
    if any_link:  # By default the parser skips dangerous links, which would hide them from lint.
        parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser
