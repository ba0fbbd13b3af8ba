"""The embedded model, run by `local_worker` in a process of its own.

Loading a model holds the GIL for seconds, so on a thread it would make every call in the process
miss its deadline. A process also keeps the engine's logging and crashes away from the app.
"""

import asyncio
import json
import math
import sys
from collections.abc import Hashable
from pathlib import Path
from time import monotonic
from typing import Any

from eitherway._base.extras import missing
from eitherway._base.jsonable import encode
from eitherway._models.exchange import Connections, Failure, Reply, Request, count_tokens
from eitherway._models.faults import is_too_long
from eitherway._models.model import Model
from eitherway._models.providers.child import child

_WORKER = Path(__file__).with_name("local_worker.py")
_RELOAD_AFTER_SECONDS = 30.0


def connect(name: str, model: Model, connections: Connections) -> "Embedded":
    if fix := missing("local", "The embedded model"):
        raise Failure("misconfigured", fix)
    return Embedded(name, model.max_tokens, connections.workers)


class Embedded:
    account: Hashable = None
    server: tuple[str, int] | None = None
    media_types: tuple[str, ...] = ()
    capacity = 1  # On a CPU, two at once are each half as fast, and both miss their deadlines.

    def __init__(self, name: str, max_tokens: int, workers: dict[str, "_Worker"]) -> None:
        self._workers = workers
        self.address = f"local:{name}"
        self._name = name
        self._max_tokens = max_tokens

    def check(self, request: Request) -> None:
        pass

    def should_wait(self, request: Request) -> bool:
        return False

    async def complete(self, request: Request) -> Reply:
        worker = self._workers.get(self._name)
        if worker is None or monotonic() >= worker.replace_at:
            worker = self._workers[self._name] = _Worker(self._name)
        reply = await worker.ask(
            {
                "messages": [{"role": "system", "content": request.system}, *request.messages],
                "schema": request.schema.for_grammar,
                "max_tokens": self._max_tokens,
            }
        )
        if "fault" in reply:
            replied = reply["fault"] != "unavailable"
            failure = Failure(
                reply["fault"], reply["detail"], retry_after=math.inf, replied=replied
            )
            failure.blames_input = is_too_long(failure.detail)
            raise failure
        ending: Any = "cut_off" if reply["finish"] == "length" else "complete"
        return Reply(reply["text"], count_tokens(*reply["tokens"]), ending)


class _Worker:
    """One worker process. It outlives the calls that give up on it, so loading carries on."""

    def __init__(self, name: str) -> None:
        self.replace_at = math.inf
        self._fatal_error: dict[str, Any] | None = None
        self._input: asyncio.StreamWriter | None = None
        self._loading_ended = asyncio.Event()
        self._request_id = 0
        self._reply: asyncio.Future[dict[str, Any]] | None = None
        self._supervisor = asyncio.create_task(self._supervise(name))

    async def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        await self._loading_ended.wait()
        if self._fatal_error:
            return self._fatal_error
        self._request_id += 1
        self._reply = asyncio.get_running_loop().create_future()
        self._write({"id": self._request_id, **request})
        try:
            return await self._reply
        except asyncio.CancelledError:
            self._write({})  # Any newer line stops the generation.
            raise

    def _write(self, message: dict[str, Any]) -> None:
        if self._input and not self._input.is_closing():
            self._input.write(encode(message) + b"\n")

    def _deliver(self, reply: dict[str, Any]) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_result(reply)

    async def _supervise(self, name: str) -> None:
        try:
            fatal_error = await self._run(name)
        except Exception as error:
            fatal_error = {"fault": "unavailable", "detail": f"The embedded model failed: {error}"}
        loaded = self._loading_ended.is_set()
        self.replace_at = monotonic() + (0 if loaded else _RELOAD_AFTER_SECONDS)
        self._fatal_error = fatal_error
        self._loading_ended.set()
        self._deliver(fatal_error)

    async def _run(self, name: str) -> dict[str, Any]:
        # -P keeps this folder, with its own `http.py`, off the import path.
        async with child(sys.executable, "-P", str(_WORKER), name) as (output, self._input):
            async for line in output:
                message: dict[str, Any] = json.loads(line)
                if message.get("ready"):
                    self._loading_ended.set()
                elif "id" not in message:
                    return message
                elif message["id"] == self._request_id:
                    self._deliver(message)
        return {"fault": "unavailable", "detail": "The embedded model's process has died."}
