"""Sets up Jinja, with the globals and filters that the templates use."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi.templating import Jinja2Templates

from eitherway._base import wording
from eitherway._base.jsonable import sanitize
from eitherway._base.vocabulary import LEARNER_RULES
from eitherway._console.charts import PATHS
from eitherway._reports.learner import UNGUESSED
from eitherway._reports.summary import path_of
from eitherway._statistics.intervals import wilson_interval
from eitherway._store import tags
from eitherway.plugin import App

_MAX_CHARACTERS = 20_000


def templates_for(apps: Mapping[str, App]) -> Jinja2Templates:
    by_app = {n: jinja2.FileSystemLoader(app.templates) for n, app in apps.items() if app.templates}
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(__package__), jinja2.PrefixLoader(by_app)]
        ),
        autoescape=True,
        finalize=_encodable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        unguessed=UNGUESSED,
        apps=apps,
        link=link,
        interval=wilson_interval,
        why=wording.WHY,
        path_of=path_of,
        paths=PATHS,
        learners_rules=LEARNER_RULES,
    )
    environment.filters.update(
        counted=wording.counted,
        dollars=wording.dollars,
        duration=wording.duration,
        failures=wording.failures,
        number="{:,}".format,
        percent=wording.percent,
        share=wording.share,
        tags=tags.shown,
        tag_value=tags.as_typed,
        text=_as_text,
        utc=lambda seconds: datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).isoformat(),
        when=lambda iso: f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M:%S} UTC",
    )
    return Jinja2Templates(env=environment)


def link(path: str, **query: object) -> str:
    """Build a URL. Names go in the query, since a path cannot hold `..` or `/` as text."""
    encoded = urlencode({key: value for key, value in query.items() if value}, doseq=True)
    return f"{path}?{encoded}" if encoded else path


def _encodable(value: object) -> object:
    """Replace broken Unicode, which would otherwise fail the whole page."""
    return sanitize(value) if type(value) is str else value


def _as_text(value: Any, limit: int = _MAX_CHARACTERS) -> str:
    text = wording.as_text(value)
    more = len(text) - limit
    return text if more <= 0 else f"{text[:limit]}… ({more:,} more characters)"
