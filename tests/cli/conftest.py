import pytest

DECISIONS = """
import datetime, decimal
from typing import Literal

import eitherway as ew

print("a module that prints")

@ew.decision(prompt="Route it.")
def route(text: str) -> ew.Ruling[str]:
    if text == "crash":
        raise LookupError("no such queue")
    return ew.sure("refunds", rule="refund") if "refund" in text else ew.unsure(text)

@ew.decision(prompt="Approve it.", mode="rule")
async def approve(
    amount: float,
    due: datetime.date,
    /,
    fee: decimal.Decimal = decimal.Decimal(0),
    urgent: bool = False,
    items: list[int] | None = None,
    tier: Literal[1, 2] = 1,
    count: int = 1,
) -> bool:
    return amount < 100

not_a_decision = 1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with some decisions in `app.py`."""
    (tmp_path / "app.py").write_text(DECISIONS)
    monkeypatch.chdir(tmp_path)
    return tmp_path
