"""A model server on a real loopback socket, which misbehaves on request."""

import asyncio
import contextlib
import json
import socket
import struct
import threading
from dataclasses import dataclass, field


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def is_anthropic(self):
        return self.path.endswith("/messages")

    @property
    def is_ollama(self):
        return self.path.endswith("/api/chat")


@dataclass
class Raw:
    """Any HTTP response."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)

    async def send(self, request, reader, writer):
        writer.write(self.encoded())
        await writer.drain()

    def encoded(self):
        body = (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **self.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} Status\r\n{head}\r\n".encode() + body


@dataclass
class Says:
    """A model's reply, on whichever wire the request came."""

    text: str | None
    ending: str = "complete"
    usage: bool = True
    extra: dict = field(default_factory=dict)
    delay: float = 0

    async def send(self, request, reader, writer):
        await asyncio.sleep(self.delay)
        await Raw(200, self.body(request)).send(request, reader, writer)

    def body(self, request):
        if request.is_ollama:
            reason = {"complete": "stop", "cut_off": "length"}.get(self.ending, self.ending)
            message = {"role": "assistant", "content": self.text or ""}
            usage = {"prompt_eval_count": 11, "eval_count": 7} if self.usage else {}
            return {
                "model": "test",
                "message": message,
                "done": True,
                "done_reason": reason,
                **usage,
            }
        if request.is_anthropic:
            stop = {"complete": "end_turn", "cut_off": "max_tokens"}.get(self.ending, self.ending)
            body = {"type": "message", "role": "assistant", "stop_reason": stop}
            body["content"] = [] if self.text is None else [{"type": "text", "text": self.text}]
            usage = {"input_tokens": 11, "output_tokens": 7}
        else:
            finish = {"complete": "stop", "cut_off": "length"}.get(self.ending, self.ending)
            message = {"role": "assistant", "content": self.text, **self.extra}
            body = {"object": "chat.completion", "created": 1}
            body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
            usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
        return {"id": "1", "model": "test", **body, **({"usage": usage} if self.usage else {})}


def answer(value, **options):
    """A well-formed answer. Anything but an object is wrapped, as the schema asks."""
    return Says(json.dumps(value if isinstance(value, dict) else {"value": value}), **options)


def error(status, message="Something went wrong", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message}}, headers)


class Hangs:
    async def send(self, request, reader, writer):
        await reader.read()


class Drips:
    async def send(self, request, reader, writer):
        response = Raw(200, answer("billing").body(request)).encoded()
        head, gap, body = response.partition(b"\r\n\r\n")
        writer.write(head + gap)
        for byte in body:
            if reader.at_eof():
                return
            writer.write(bytes([byte]))
            await asyncio.sleep(0.3)


class Resets:
    async def send(self, request, reader, writer):
        linger = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        writer.transport.abort()


@dataclass
class Floods:
    """Sends a huge body without announcing its length."""

    megabytes: int
    sent: int = 0

    async def send(self, request, reader, writer):
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        while self.sent < self.megabytes:
            writer.write(b" " * 2**20)
            await writer.drain()
            self.sent += 1
        writer.close()


@dataclass
class Held:
    """Replies once the test opens the gate."""

    reply: object
    gate: threading.Event = field(default_factory=threading.Event)

    async def send(self, request, reader, writer):
        while not (self.gate.is_set() or reader.at_eof()):
            await asyncio.sleep(0.01)
        await self.reply.send(request, reader, writer)


class ModelServer:
    def __init__(self, tls=None):
        self._tls = tls
        self.requests = []
        self.connections = 0
        self._script = [answer("billing")]
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"

    def replies(self, *script):
        """One for each request in turn, and the last for ever. Each may be a function of it."""
        self._script = list(script)

    def __enter__(self):
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self):
        async def serve():
            server = await asyncio.start_server(
                self._connection, sock=self._socket, backlog=2048, ssl=self._tls
            )
            await self._stop.wait()
            self._loop.remove_reader(self._socket)
            await asyncio.sleep(0.005)  # Lets connections that were just accepted start.
            server.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    async def _connection(self, reader, writer):
        self.connections += 1
        with contextlib.suppress(asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            while not writer.is_closing():
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v for k, _, v in (line.partition(": ") for line in lines)}
                body = json.loads(await reader.readexactly(int(headers["content-length"])))
                request = Received(first.split()[1], headers, body)
                self.requests.append(request)
                step = self._script.pop(0) if len(self._script) > 1 else self._script[0]
                await (step(request) if callable(step) else step).send(request, reader, writer)
        self.connections -= 1
        writer.transport.abort()


def closed_port():
    """The URL of a loopback port that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"
