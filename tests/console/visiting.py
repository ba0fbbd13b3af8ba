"""Reads the console's pages without a browser."""

import html
import re

import eitherway as ew


def listed(visitor, path):
    """The ids on all the pages of a search."""
    assert ew.flush()
    ids = []
    while path:
        page = visitor.get(path)
        assert page.status_code == 200
        ids += re.findall(r'<a href="/records/(\w+)">', page.text)
        older = re.search(r'href="([^"]+)">Older', page.text)
        path = older and html.unescape(older[1])
    return ids


def words(visitor, path):
    assert ew.flush()
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", visitor.get(path).text)).split())
