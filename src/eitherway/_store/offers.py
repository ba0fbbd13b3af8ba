"""The calls that were offered for review: to whom, and with what chance of having been chosen."""

import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from eitherway._statistics.sampling import Pick, review_weights
from eitherway._store.db.sql import Sql

IN_CODE = ""
"""The reviewer who is `to_review` or `eitherway review`."""

_LEASE_SECONDS = {True: 7 * 86_400.0, False: 900.0}  # A file takes days, and a page minutes.
_IS_LABELLED = (
    "EXISTS (SELECT 1 FROM eitherway_labels WHERE decision = o.decision "
    "AND record_id = o.record_id)"
)


class Offer(NamedTuple):
    record_id: str
    chance: float
    """That this call was the one picked at its turn. 1 if it was picked on merit."""
    is_random: bool
    repeats: int
    """The calls with its input, for all of which it stands."""
    suggestions: Sequence[Any]


def add(sql: Sql, decision: str, new: Sequence[Offer]) -> None:
    """Queue offers for whoever claims them. A call that has had one gets no other."""
    latest = sql.read("SELECT max(turn) FROM eitherway_offers WHERE decision = ?", decision)[0][0]
    rows = [
        (decision, turn, 0.0, *offer[:2], int(offer.is_random), offer.repeats, json.dumps(offer[4]))
        for turn, offer in enumerate(new, int(latest or 0) + 1)
    ]
    columns = ("decision", "turn", "leased_until", *Offer._fields)
    sql.insert("eitherway_offers", columns, rows, "DO NOTHING")


def claim(sql: Sql, decision: str, reviewer: str, count: int) -> list[Offer]:
    """Lease up to `count` open offers to a reviewer, starting with those that they hold."""
    now, found = time.time(), list[Offer]()
    is_free = "(reviewer = ? OR leased_until < ?) AND leased_until >= 0"
    is_open = f"{is_free} AND NOT {_IS_LABELLED}"
    held = _read(sql, decision, f"{is_open} AND reviewer = ?", reviewer, now, reviewer)
    for offer in (
        *held,
        *(o for o in _read(sql, decision, is_open, reviewer, now) if o not in held),
    ):
        if len(found) < count and sql.run(  # Only one of two reviewers who race changes the row.
            f"UPDATE eitherway_offers SET reviewer = ?, leased_until = ? "
            f"WHERE record_id = ? AND {is_free}",
            *(reviewer, now + _LEASE_SECONDS[reviewer == IN_CODE], offer.record_id, reviewer, now),
        ):
            found.append(offer)
    return found


def skip(sql: Sql, decision: str, record_id: str, *, undo: bool = False) -> None:
    """Never offer this call again, or with `undo`, give it back to its reviewer."""
    until = time.time() + _LEASE_SECONDS[False] if undo else -1.0
    query = "UPDATE eitherway_offers SET leased_until = ? WHERE decision = ? AND record_id = ?"
    sql.run(query, until, decision, record_id)


def close_batch(sql: Sql, decision: str) -> None:
    """Once any of the calls that code was last given has a label, the others count as skipped."""
    held = "reviewer = ? AND leased_until > 0"
    if _read(sql, decision, f"{held} AND {_IS_LABELLED}", IN_CODE):
        query = f"UPDATE eitherway_offers SET leased_until = -1 WHERE decision = ? AND {held}"
        sql.run(query, decision, IN_CODE)


def offered_inputs(sql: Sql, decision: str) -> list[tuple[str | None, str | None]]:
    """Return the partition and the input of each call that has been offered."""
    query = (
        "SELECT partition_key, input FROM eitherway_offers o CROSS JOIN eitherway_records r "
        "WHERE r.id = o.record_id AND o.decision = ?"
    )
    return sql.read(query, decision)


def label_weights(sql: Sql, decision: str) -> dict[str, tuple[float, bool]]:
    """For each offer that got a label, its weight in accuracy, and whether it was random."""
    found = _read(sql, decision, _IS_LABELLED)
    weights = review_weights([Pick(one.chance, one.is_random, one.repeats) for one in found])
    return {o.record_id: (weight, o.is_random) for o, weight in zip(found, weights, strict=True)}


def save_progress(sql: Sql, decision: str, labels: int, estimates: dict[str, Any]) -> None:
    """Add a point to the history. Any with more labels are from before an undo or a `forget`."""
    with sql.transaction():
        sql.run(
            "DELETE FROM eitherway_progress WHERE decision = ? AND labels > ?", decision, labels
        )
        columns = ("decision", "labels", "estimates")
        conflict = "(decision, labels) DO UPDATE SET estimates = excluded.estimates"
        sql.insert(
            "eitherway_progress", columns, [(decision, labels, json.dumps(estimates))], conflict
        )


def read_progress(sql: Sql, decision: str) -> list[tuple[int, dict[str, Any]]]:
    query = "SELECT labels, estimates FROM eitherway_progress WHERE decision = ? ORDER BY labels"
    return [(labels, json.loads(estimates)) for labels, estimates in sql.read(query, decision)]


def _read(sql: Sql, decision: str, condition: str, *parameters: object) -> list[Offer]:
    query = (
        f"SELECT {', '.join(Offer._fields)} FROM eitherway_offers o "
        f"WHERE decision = ? AND {condition} ORDER BY turn"
    )
    return [
        Offer(record_id, chance, bool(is_random), repeats, json.loads(suggestions))
        for record_id, chance, is_random, repeats, suggestions in sql.read(
            query, decision, *parameters
        )
    ]
