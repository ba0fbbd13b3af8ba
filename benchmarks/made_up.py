"""Seeded streams of made-up calls, each with its teacher's answer, for `benchmarks.decisions`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import Any, Literal

Message = dict[str, str]
Taught = tuple[dict[str, Any], Any]
"""A call's arguments, and the answer."""

STOLEN = ("lost_or_stolen_card", "compromised_card")


@dataclass(frozen=True)
class Triage:
    about_a_card: bool
    severity: Literal["low", "medium", "high"]
    flags: frozenset[Literal["refund", "new_account"]]


def amount(chance: Random) -> float:
    return round(chance.lognormvariate(4, 1.2), 2)


def large_amount(chance: Random, message: Message) -> Taught:
    """One call in twenty is flagged, and the text is irrelevant."""
    return {"text": message["text"], "amount": (paid := amount(chance))}, paid > 400


def lead(chance: Random, _: Message) -> Taught:
    """A weighted score of four numbers, with a little noise, and two numbers that do not count."""
    staff, visits = int(chance.lognormvariate(3, 1.3)) + 1, chance.randint(0, 40)
    budget, idle_days = amount(chance) * 100, chance.randint(0, 90)
    score = math.log(staff) + visits / 10 + 0.5 * math.log(budget) - idle_days / 30
    score += chance.gauss(0, 0.1)
    arguments = {"staff": staff, "visits": visits, "budget": budget, "idle_days": idle_days}
    arguments |= {"postcode": chance.randint(10_000, 99_999), "hour": chance.randint(0, 23)}
    return arguments, "hot" if score > 10 else "warm" if score > 7.5 else "cold"


def payment(chance: Random, message: Message) -> Taught:
    """A nested object with a category, a bool, a date and two numbers, and a text that counts."""
    account = {
        "balance": amount(chance) * 8,
        "country": chance.choice(["GB", "GB", "GB", "FR", "DE", "US", "NG"]),
        "verified": chance.random() < 0.85,
        "opened": date(2020, 1, 1) + timedelta(chance.randint(0, 2000)),
    }
    arguments = {"note": message["text"], "amount": (paid := amount(chance)), "account": account}
    if paid > account["balance"]:
        return arguments, "decline"
    is_odd = not account["verified"] and account["country"] != "GB"
    return arguments, "review" if is_odd or "transfer" in message["llm"] else "approve"


def triage(chance: Random, message: Message) -> Taught:
    """Three fields, each of which depends on another argument."""
    paid, age = amount(chance), chance.randint(0, 400)
    flags = {"refund": "refund" in message["llm"].lower(), "new_account": age < 30}
    answer = Triage(
        about_a_card="card" in message["text"].lower(),
        severity="high" if paid > 300 else "medium" if paid > 60 else "low",
        flags=frozenset(flag for flag, is_set in flags.items() if is_set),
    )
    return {"text": message["text"], "amount": paid, "account_age_days": age}, answer


def stolen_card(_: Random, message: Message) -> Taught:
    return {"text": message["text"]}, message["llm"] in STOLEN


MADE_UP: dict[str, tuple[Callable[[Random, Message], Taught], Any]] = {
    "stolen-card": (stolen_card, bool),
    "large-amount": (large_amount, bool),
    "leads": (lead, Literal["hot", "warm", "cold"]),
    "payments": (payment, Literal["approve", "review", "decline"]),
    "triage": (triage, Triage),
}


def made_up(name: str, messages: Sequence[Message], chance: Random, calls: int) -> list[Taught]:
    return [MADE_UP[name][0](chance, message) for message in chance.sample(messages, calls)]
