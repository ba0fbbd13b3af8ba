"""Starts a child process that talks in lines, from the network loop."""

import asyncio
import contextlib
import os
import socket
from collections.abc import AsyncIterator

from eitherway._base.threads import gevent_is_active, unpatched

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_MAX_LINE_BYTES = 4 * 2**20


def child(*command: str) -> contextlib.AbstractAsyncContextManager[Streams]:
    """Gives its stdout and stdin. It gets a session of its own, so Ctrl-C does not reach it."""
    return _by_posix_spawn(*command) if gevent_is_active() else _by_asyncio(*command)


@contextlib.asynccontextmanager
async def _by_asyncio(*command: str) -> AsyncIterator[Streams]:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
        limit=_MAX_LINE_BYTES,
    )
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        yield process.stdout, process.stdin
    finally:
        process.stdin.close()
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@contextlib.asynccontextmanager
async def _by_posix_spawn(*command: str) -> AsyncIterator[Streams]:
    """gevent's `subprocess` works only on the main thread. This child must end with its stdin."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        os.set_blocking(theirs.fileno(), True)
        streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), number) for number in (0, 1)]
        no_stderr = (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)
        pid = unpatched("os", "posix_spawn")(
            command[0], command, os.environ, file_actions=[*streams, no_stderr], setsid=True
        )
        theirs.close()
        reader, writer = await asyncio.open_connection(sock=ours, limit=_MAX_LINE_BYTES)
        try:
            yield reader, writer
        finally:
            writer.close()
            with contextlib.suppress(OSError):
                await writer.wait_closed()
                unpatched("os", "waitpid")(pid, os.WNOHANG)
