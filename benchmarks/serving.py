"""Requests a second of `eitherway serve`, beside a bare FastAPI endpoint with the same rule.

    python -m benchmarks.serving

It needs `wrk`. Each has one worker, the log is on, and they take turns.
"""

import contextlib
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from fastapi import FastAPI
from pydantic import BaseModel

import eitherway as ew
from benchmarks.peer_calls import PROMPT, Queue, keyword

ROUNDS, SECONDS, CONNECTIONS = 7, 3, 32
BODY = json.dumps({"args": {"text": "I want a refund"}})

bare = FastAPI()


class Ticket(BaseModel):
    text: str


class Call(BaseModel):
    args: Ticket


@bare.post("/decisions/route")
def bare_route(call: Call) -> dict[str, Queue]:
    return {"value": keyword(call.args.text)}


@bare.post("/decisions/route_async")
async def bare_route_async(call: Call) -> dict[str, Queue]:
    return {"value": keyword(call.args.text)}


@ew.decision(prompt=PROMPT, audit=0)
def route(text: str) -> ew.Ruling[Queue]:
    return ew.sure(keyword(text))


@ew.decision(prompt=PROMPT, audit=0)
async def route_async(text: str) -> ew.Ruling[Queue]:
    return ew.sure(keyword(text))


@contextlib.contextmanager
def running(*command: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [sys.executable, "-m", *command, "--port", str(port)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def requests_a_second(url: str, script: Path) -> float:
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", str(script), url]
    report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as home, contextlib.ExitStack() as stack:
        os.environ.update(EITHERWAY_HOME=home, EITHERWAY_MODEL="", EITHERWAY_STORE="")
        (script := Path(home, "post.lua")).write_text(
            f"wrk.method = 'POST'; wrk.body = '{BODY}'\n"
            "wrk.headers['Content-Type'] = 'application/json'"
        )
        quiet = ["--no-access-log", "--log-level", "warning"]
        servers = [
            stack.enter_context(running("eitherway", "serve", "benchmarks/serving.py")),
            stack.enter_context(running("uvicorn", "benchmarks.serving:bare", *quiet)),
        ]
        for name in ("route", "route_async"):
            rounds = [
                [requests_a_second(f"{url}/decisions/{name}", script) for url in servers]
                for _ in range(ROUNDS + 1)
            ][1:]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            low, middle, high = statistics.quantiles((a / b for a, b in rounds), n=4)
            print(
                f"{name:<12} {ours:,.0f} a second, against {theirs:,.0f}: "
                f"{middle:.2f} times (quartiles {low:.2f} to {high:.2f})"
            )


if __name__ == "__main__":
    main()
