"""A loopback model server in a process of its own, so that its CPU is not counted as ours.

    python -m benchmarks.server [--delay SECONDS] [--replay CSV [--at-once]]

It prints its base URL. With `--replay` it gives each message the answer recorded for it, after
the recorded time or at once; the file needs the columns `text`, `llm`, `llm_raw`, `latency_ms`,
`input_tokens` and `output_tokens`.
"""

import argparse
import asyncio
import contextlib
import csv
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from aiohttp import web


def completion(answer: str, input_tokens: int = 50, output_tokens: int = 5) -> web.Response:
    message = {"role": "assistant", "content": json.dumps({"value": answer})}
    return web.json_response(
        {
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens},
        }
    )


async def serve(delay: float, recorded: dict[str, dict[str, str]]) -> None:
    async def answer(request: web.Request) -> web.Response:
        body = await request.json()
        if not recorded:
            await asyncio.sleep(delay)
            return completion("billing")
        row = recorded[json.loads(body["messages"][1]["content"])["text"]]
        await asyncio.sleep(int(row["latency_ms"]) / 1000)
        tokens = int(row["input_tokens"]), int(row["output_tokens"])
        return completion(row["llm"] or row["llm_raw"], *tokens)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", answer)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.Event().wait()


@contextlib.contextmanager
def running(*options: str) -> Iterator[str]:
    """Start this server, and give its base URL."""
    command = [sys.executable, "-m", "benchmarks.server", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--replay", type=Path)
    parser.add_argument("--at-once", action="store_true")
    options = parser.parse_args()
    recorded = {}
    if options.replay:
        with options.replay.open(encoding="utf-8", newline="") as file:
            recorded = {row["text"]: row for row in csv.DictReader(file)}
    if options.at_once:
        recorded = {text: row | {"latency_ms": "0"} for text, row in recorded.items()}
    asyncio.run(serve(options.delay, recorded))


if __name__ == "__main__":
    main()
