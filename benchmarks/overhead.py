"""What a call costs now and at an earlier commit, for a decision with none of the newer options.

    python -m benchmarks.overhead [COMMIT]

Each version runs in a process of its own, with the log on. The two take turns, in many short
rounds, so that a noisy machine slows both alike. It needs the project's git history.
"""

import asyncio
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import server
from benchmarks.history import ROOT, source_at
from benchmarks.peer_calls import PROMPT, Queue, bare_post, experiment

VERSION_0_1_0 = "752a62c"
ROUNDS, RULE_CALLS, MODEL_CALLS = 41, 5000, 300
PEERS = {
    "rule": "laboratory experiments",
    "using": "laboratory experiments",
    "acall": "bare POSTs",
}


async def serve_rounds(url: str) -> None:
    """For each path named on stdin, print the ratio of its CPU to its peer's."""
    import aiohttp

    import eitherway as ew

    @ew.decision(prompt=PROMPT, model=ew.Model("openai:bench", base_url=url))
    def route(text: str) -> ew.Ruling[Queue]:
        if "refund" in text.lower():
            return ew.sure("billing", rule="refund")
        return ew.unsure("other", rule="no-keyword")

    def callers_cpu(call) -> float:
        started = time.thread_time()
        for _ in range(RULE_CALLS):
            call("I want a refund")
        spent = time.thread_time() - started
        assert ew.flush()
        return spent

    async def process_cpu(call) -> float:
        started = time.process_time()
        for _ in range(MODEL_CALLS):
            await call()
        assert ew.flush()
        return time.process_time() - started

    async def ask() -> None:
        assert (await route.acall("My screen is blank")).source == "llm"

    def using(text: str) -> object:
        return route.using(deadline=2)(text)

    async with aiohttp.ClientSession() as session:
        for path in map(str.strip, sys.stdin):
            if path == "acall":
                ratio = await process_cpu(ask) / await process_cpu(lambda: bare_post(session, url))
            else:
                ratio = callers_cpu(route if path == "rule" else using) / callers_cpu(experiment)
            print(ratio, flush=True)


@contextlib.contextmanager
def running(source: Path, url: str) -> Iterator[subprocess.Popen]:
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"PYTHONPATH": str(source), "EITHERWAY_HOME": home}
        command = [sys.executable, "-m", "benchmarks.overhead", "--serve", url]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:
            yield process


def one_round(process: subprocess.Popen, path: str) -> float:
    print(path, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(commit: str = VERSION_0_1_0) -> None:
    with tempfile.TemporaryDirectory() as folder, server.running() as url:
        earlier = source_at(commit, Path(folder))
        with running(earlier, url) as old, running(ROOT / "src", url) as new:
            for path, peer in PEERS.items():
                rounds = [(one_round(old, path), one_round(new, path)) for _ in range(ROUNDS + 1)]
                del rounds[0]  # It opens the connections.
                then, now = map(statistics.median, zip(*rounds, strict=True))
                low, middle, high = statistics.quantiles((b / a for a, b in rounds), n=4)
                print(
                    f"{path:<6} {now:.2f} {peer}, against {then:.2f} at {commit}: "
                    f"{middle:.2f} times (quartiles {low:.2f} to {high:.2f})"
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        asyncio.run(serve_rounds(sys.argv[2]))
    else:
        main(*sys.argv[1:])
