import http.client
import json
from urllib.parse import urlsplit

import pytest

from tests.support.processes import eitherway

DECISIONS = """
import datetime, sqlite3, threading
from typing import Annotated, Literal

import eitherway as ew
from pydantic import BaseModel, Field

print("a module that prints")
Queue = Literal["billing", "technical", "other"]
released = threading.Event()

@ew.decision(prompt="Route it.", deadline=60, budget=ew.Budget(usd=10, calls=1000), audit=0)
def route(text: str) -> ew.Ruling[Queue]:
    if text == "crash":
        raise LookupError("a secret")
    if text == "block":
        assert released.wait(30)
    if text == "release":
        released.set()
    return ew.unsure("other") if "help" in text else ew.sure("billing")

class Order(BaseModel, strict=True):
    due: datetime.date
    amount: Annotated[float, Field(gt=0)]

class Verdict(BaseModel):
    approved: bool
    flags: set[Literal["late", "large"]]

@ew.decision(prompt="Approve it.", exclude=["key", "db"], name="orders.approve", audit=0)
async def approve(
    order: Order, /, key: str = "a secret", db: sqlite3.Connection | None = None
) -> ew.Ruling[Verdict]:
    return ew.sure(Verdict(approved=order.due.year == 2026, flags={"late"}))

@ew.decision(prompt="Read it.")
def scan(file: ew.File) -> bool:
    return False
"""


@pytest.fixture
def decisions(tmp_path):
    (file := tmp_path / "served.py").write_text(DECISIONS)
    return file


@pytest.fixture
def service(server, decisions, serve):
    """Starts `eitherway serve`, and gives a `Client` of it."""
    eitherway("price", "openai:test", "--input", 1000, "--output", 1000)  # For its budget.
    return lambda *options: Client(serve(*options, command=("serve", decisions)))


class Client:
    def __init__(self, url):
        self.url = url

    def send(self, method, path, body=None, **headers):
        """Returns the status, and the reply's JSON or text."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(
                method, path, data, {k.replace("_", "-"): v for k, v in headers.items()}
            )
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        return reply.status, json.loads(text) if text.startswith("{") else text

    def route(self, text, **body):
        status, outcome = self.send("POST", "/decisions/route", {"args": {"text": text}, **body})
        assert status == 200, outcome
        return outcome

    def metrics(self):
        """Each metric's sum over its series."""
        totals = {}
        for line in self.send("GET", "/metrics")[1].splitlines():
            if not line.startswith("#"):
                name = line.partition("{")[0].split()[0].removeprefix("eitherway_")
                totals[name] = totals.get(name, 0) + float(line.rpartition(" ")[2])
        return totals


@pytest.fixture
def client_of():
    return Client
