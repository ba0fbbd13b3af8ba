"""What an operator has set for a running decision: its mode, a roll-out, and pauses."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from eitherway._base.vocabulary import MODES, Mode
from eitherway._store import tags as tagging
from eitherway._store.db.sql import Sql

Tags = Mapping[str, Any] | None
Pause = Mapping[str, str]
"""The tags that a call must have to be paused. With none, the whole decision is."""


class Rollout(NamedTuple):
    decision: str
    mode: Mode
    share: float
    tag: str
    changed_at: float

    def includes(self, tags: Tags) -> bool:
        """Each value has a fixed place from 0 to 1, so a larger share only adds values.

        Running roll-outs depend on this hash. The decision's name is in it so that the same users
        do not go first in every one.
        """
        if not tags or (value := tags.get(self.tag)) is None:
            return False
        named = json.dumps([self.decision, tagging.as_typed(value)]).encode()
        return int.from_bytes(hashlib.sha256(named).digest()[:8]) < self.share * 2**64


class Controls(NamedTuple):
    mode: Mode | None = None
    rollout: Rollout | None = None
    pauses: tuple[Pause, ...] = ()

    def is_in_rollout(self, tags: Tags) -> bool:
        return self.rollout is not None and self.rollout.includes(tags)

    def mode_for(self, tags: Tags) -> Mode | None:
        return self.rollout.mode if self.rollout and self.rollout.includes(tags) else self.mode

    def is_paused(self, tags: Tags) -> bool:
        return any(tagging.matches("", tags, pause) for pause in self.pauses)


NONE = Controls()


def read(sql: Sql) -> dict[str, Controls]:
    """Return each decision's controls, even from a store that has not been migrated yet."""
    found: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for decision, mode in sql.read("SELECT decision, mode FROM eitherway_modes"):
        if mode in MODES:
            found[decision]["mode"] = mode
    if sql.has_table("eitherway_pauses"):
        for row in sql.read(f"SELECT {', '.join(Rollout._fields)} FROM eitherway_rollouts"):
            if (rollout := Rollout(*row)).mode in MODES:
                found[rollout.decision]["rollout"] = rollout
        for decision, tags in sql.read("SELECT decision, tags FROM eitherway_pauses ORDER BY 2"):
            found[decision]["pauses"] = (*found[decision].get("pauses", ()), json.loads(tags))
    return {decision: Controls(**parts) for decision, parts in found.items()}


def set_mode(sql: Sql, decision: str, mode: Mode | None) -> bool:
    """Set the mode of all calls, and return whether that ended a roll-out.

    None leaves the mode to the decorator.
    """
    with sql.transaction():
        rollouts = sql.run("DELETE FROM eitherway_rollouts WHERE decision = ?", decision)
        if mode:
            sql.upsert("eitherway_modes", ("decision", "mode"), [(decision, mode)])
        else:
            sql.run("DELETE FROM eitherway_modes WHERE decision = ?", decision)
    return rollouts > 0


def roll_out(sql: Sql, decision: str, mode: Mode, share: float, tag: str) -> None:
    rollout = Rollout(decision, mode, share, tag, time.time())
    sql.upsert("eitherway_rollouts", Rollout._fields, [rollout])


def pause(sql: Sql, decision: str, tags: Pause) -> None:
    sql.insert("eitherway_pauses", ("decision", "tags"), [(decision, _text(tags))], "DO NOTHING")


def resume(sql: Sql, decision: str, tags: Pause) -> None:
    sql.run("DELETE FROM eitherway_pauses WHERE decision = ? AND tags = ?", decision, _text(tags))


def _text(tags: Pause) -> str:
    return json.dumps(tags, sort_keys=True)
