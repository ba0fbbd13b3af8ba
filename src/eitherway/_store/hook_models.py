"""The models that `llm=` hooks with a client of their own report, so that evidence follows them.

Only a reply says which model such a hook uses. So evidence goes by the model that was reported
last before the call began. That also keeps each sample fair where a hook picks a model by the
input: a model's own calls alone would be the easy ones, or the hard ones.
"""

from collections.abc import Iterable
from typing import NamedTuple

from eitherway._store.db.sql import Sql

_TABLE = "eitherway_hook_models"


class HookModels(NamedTuple):
    first: str
    latest: str

    @property
    def change(self) -> str:
        """What sets its evidence apart. The first model has that from before it was reported."""
        return "" if self.latest == self.first else f"{self.latest} (reported)"


def read(sql: Sql) -> dict[str, HookModels]:
    if not sql.has_table(_TABLE):  # No process of this release has written yet.
        return {}
    found = sql.read(f"SELECT decision, first_model, latest_model FROM {_TABLE}")
    return {decision: HookModels(*models) for decision, *models in found}


def add(sql: Sql, reports: Iterable[tuple[str, str]]) -> None:
    """Store decisions' newly reported models, which come in the order of their reports."""
    found: dict[str, HookModels] = {}
    for decision, model in reports:
        found[decision] = found.get(decision, HookModels(model, model))._replace(latest=model)
    rows = [(decision, *models) for decision, models in sorted(found.items())]
    keep_first = "(decision) DO UPDATE SET latest_model = excluded.latest_model"
    sql.insert(_TABLE, ("decision", "first_model", "latest_model"), rows, keep_first)
