"""The Calls page: every record, filtered and paged."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, StringConstraints

from eitherway._base.vocabulary import REASONS
from eitherway._console.guard import redirect_to
from eitherway._console.periods import PERIODS, PeriodName
from eitherway._console.records import Name, codecs, find
from eitherway._store import counts, search, tags
from eitherway._store.db.connection import read_store
from eitherway._store.queries import Kind, Selection
from eitherway.plugin import render

router = APIRouter()

Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]

_PAGE_SIZE = 50
_MAX_CHOICES = 500
_KINDS: dict[Kind, str] = {
    "rule_alone": "By the rule alone",
    "by_learner": "By the learner",
    "by_cache": "From the cache",
    "by_model": "The model's answer was served",
    "paused": "While paused",
    "model_answered": "The model answered",
    "fell_back": "Fell back",
    "model_failed": "The model failed",
    "audit_failed": "The audit failed",
    "shadow_failed": "The shadow call failed",
    "unmetered": "Tokens unknown",
    "compared": "Compared",
    "differed": "The two differed",
    "overridden": "Overridden",
    "labelled": "Labelled",
    "unlabelled": "Not labelled",
    "served_wrong": "Served a wrong answer",
    "rule_wrong": "The rule was wrong",
    "model_wrong": "The model was wrong",
    "inside_rollout": "Inside a roll-out",
    "outside_rollout": "Outside a roll-out",
}


class Filters(BaseModel):
    """The search form. A browser sends an empty text for each filter that is not set."""

    search: Annotated[str, StringConstraints(max_length=20_000)] = ""
    decision: Name = ""
    rule: Name = ""
    source: Name = ""
    reason: Name = ""
    model: Name = ""
    tag: Text = ""
    label: Text = ""
    answer: Text = ""
    only: list[Kind | Literal[""]] = []
    period: PeriodName | Literal[""] = ""
    since: datetime | Literal[""] = ""
    until: datetime | Literal[""] = ""
    before: Name = ""

    def selection(self) -> Selection:
        starts = [PERIODS[self.period].start if self.period else 0, _seconds(self.since) or 0]
        plain = {"search", "decision", "rule", "source", "reason", "model", "label", "answer"}
        return Selection(
            **self.model_dump(include=plain),
            tags=tags.parse_one(self.tag),
            kinds=tuple(kind for kind in self.only if kind),
            since=max(starts),
            until=_seconds(self.until),
            before_id=self.before,
        )


@router.get("/calls")
def calls(request: Request, filters: Annotated[Filters, Query()]) -> Response:
    store, wanted = request.app.state.store, search.as_id(filters.search)
    if wanted and find(request, Selection(id=wanted), 1):  # Whatever the other filters say.
        return redirect_to(f"/records/{wanted}")
    names, (rules, models) = read_store(
        store, lambda sql: (counts.decisions(sql), counts.names(sql, filters.decision))
    )
    is_foreign = filters.decision and filters.rule and filters.rule not in rules
    if is_foreign and filters.rule in read_store(store, lambda sql: counts.names(sql, None))[0]:
        filters.rule = ""  # The form kept another decision's rule.
    found = find(request, filters.selection(), _PAGE_SIZE + 1)
    return render(
        request,
        "calls.html",
        records=found[:_PAGE_SIZE],
        older=found[_PAGE_SIZE - 1]["id"] if len(found) > _PAGE_SIZE else None,
        filters=_as_typed(filters),
        before=filters.before,
        names=names,
        rules=rules[:_MAX_CHOICES],
        models=models[:_MAX_CHOICES],
        reasons=REASONS,
        kinds=_KINDS,
        periods=PERIODS,
        codec_of=codecs(request),
    )


def _seconds(time: datetime | str) -> float | None:
    if not isinstance(time, datetime):
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _as_typed(filters: Filters) -> dict[str, Any]:
    """Return the filters as text, for the form and for links to this search's other pages."""
    typed = filters.model_dump(exclude={"before"})
    for name in ("since", "until"):
        if isinstance(time := typed[name], datetime):
            in_utc = time - (time.utcoffset() or timedelta())
            typed[name] = in_utc.replace(tzinfo=None).isoformat()
    return typed | {"only": [kind for kind in filters.only if kind]}
