"""The calls to review, for `to_review`, `eitherway review` and the Review page alike."""

from dataclasses import dataclass
from typing import Any

from eitherway._base.settings import Location
from eitherway._review import choosing
from eitherway._store import offers
from eitherway._store.db.connection import with_store
from eitherway._store.db.sql import Sql, placeholders
from eitherway._store.feedback import SERVED
from eitherway._store.offers import IN_CODE, Offer
from eitherway._store.record import from_text

MAX_CALLS = 2000


@dataclass(frozen=True)
class ReviewCall:
    """A logged call that is worth a label."""

    id: str
    """For `label`."""
    input: dict[str, Any]
    """The arguments by name, as they were logged."""
    value: Any
    """The answer that was served."""
    suggestions: list[Any]
    """The likeliest right answers, best first."""


def to_review(
    store: Location, decision: str, count: int, reviewer: str = IN_CODE
) -> list[ReviewCall]:
    """Return the reviewer's open calls, and new ones up to `count`. Choosing can take seconds."""

    def claim(sql: Sql) -> list[ReviewCall]:
        if reviewer == IN_CODE:
            offers.close_batch(sql, decision)
        return _calls(sql, offers.claim(sql, decision, reviewer, count))

    found = with_store(store, claim)
    while len(found) < count and choosing.offer_more(store, decision, count - len(found)):
        held = {call.id for call in found}
        found = with_store(store, claim)
        # Labels given meanwhile are no reason to choose again. A rival's claim of the new ones is.
        if len(held | {call.id for call in found}) >= count:
            break
    return found


def _calls(sql: Sql, claimed: list[Offer]) -> list[ReviewCall]:
    if not (ids := [offer.record_id for offer in claimed]):
        return []
    columns = f"id, input, {SERVED}"
    query = f"SELECT {columns} FROM eitherway_records r WHERE id IN {placeholders(len(ids))}"
    rows = sql.read(query, *ids)
    logged = {record_id: (from_text(input), from_text(served)) for record_id, input, served in rows}
    return [
        ReviewCall(offer.record_id, *logged[offer.record_id], [*offer.suggestions])
        for offer in claimed
        if offer.record_id in logged
    ]
