"""A loopback model server in a process of its own, so that its CPU is not counted as ours.

    python -m benchmarks.server [--says JSON] [--delay SECONDS] [--faults SHARE]
                                [--replay CSV [--at-once]]

It prints its base URL. With `--replay` it gives each message the answer recorded for it, after
the recorded time or at once; the file needs the columns `text`, `llm`, `llm_raw`, `latency_ms`,
`input_tokens` and `output_tokens`.
"""

import argparse
import asyncio
import contextlib
import csv
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from aiohttp import web


def completion(
    content: str, input_tokens: int = 50, output_tokens: int = 5, finish: str = "stop"
) -> web.Response:
    message = {"role": "assistant", "content": content}
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    return web.json_response(
        {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "bench",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": usage | {"total_tokens": input_tokens + output_tokens},
        }
    )


async def misbehave(request: web.Request, chance: random.Random) -> web.StreamResponse:
    replies = [
        *(web.json_response({"error": "No."}, status=status) for status in (400, 429, 500, 503)),
        *(completion(content) for content in ('{"value": 7}', "Billing, I think.")),
        *(completion('{"value": "bill', finish=why) for why in ("length", "content_filter")),
        web.Response(text="<html></html>", content_type="text/html"),
    ]
    fault = chance.choice([*replies, "hang", "drip", "reset"])
    if isinstance(fault, web.Response):
        return fault
    response = web.StreamResponse()
    with contextlib.suppress(ConnectionError):
        if fault == "drip":
            await response.prepare(request)
            await response.write(b"{")
        await asyncio.sleep(0 if fault == "reset" else 1)
    if request.transport:
        request.transport.abort()
    return response


async def rate_limited(chance: random.Random) -> web.Response:
    return web.json_response({"error": "Slow down."}, status=429)


async def hanging(chance: random.Random) -> web.Response:
    await asyncio.sleep(1)
    return web.Response(status=504)


async def slow_to_disagree(chance: random.Random) -> web.Response:
    differs = chance.random() < 0.15
    await asyncio.sleep(0.3 if differs else 0)
    return completion(json.dumps({"value": "billing" if differs else "other"}))


TROUBLES = {model.__name__: model for model in (rate_limited, hanging, slow_to_disagree)}
"""Models that always behave in one bad way."""


async def serve(options: argparse.Namespace, recorded: dict[str, dict[str, str]]) -> None:
    chance = random.Random(0)

    async def answer(request: web.Request) -> web.StreamResponse:
        body = await request.json()
        if trouble := TROUBLES.get(body["model"]):
            return await trouble(chance)
        if chance.random() < options.faults:
            return await misbehave(request, chance)
        if not recorded:
            await asyncio.sleep(options.delay)
            return completion(options.says)
        row = recorded[json.loads(body["messages"][1]["content"])["text"]]
        await asyncio.sleep(0 if options.at_once else int(row["latency_ms"]) / 1000)
        tokens = int(row["input_tokens"]), int(row["output_tokens"])
        return completion(json.dumps({"value": row["llm"] or row["llm_raw"]}), *tokens)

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
            # An empty base URL would stand for the vendor's own.
            if not (url := process.stdout.readline().strip()).startswith("http://127.0.0.1:"):
                raise RuntimeError("The model server did not start. Run from the project's root.")
            yield url
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--says", default='{"value": "billing"}')
    parser.add_argument("--faults", type=float, default=0.0)
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--replay", type=Path)
    parser.add_argument("--at-once", action="store_true")
    options = parser.parse_args()
    recorded = {}
    if options.replay:
        with options.replay.open(encoding="utf-8", newline="") as file:
            recorded = {row["text"]: row for row in csv.DictReader(file)}
    asyncio.run(serve(options, recorded))


if __name__ == "__main__":
    main()
