"""One pool of HTTP connections for each event loop that carries requests."""

import asyncio
from collections.abc import AsyncIterator

import aiohttp

from eitherway._models.exchange import Connections

_KEEP_IDLE_SECONDS = 90.0


async def session(connections: Connections) -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in connections.sessions:
        lifetime = _open_until_the_loop_ends(connections, loop)
        connections.sessions[loop] = await anext(lifetime), lifetime
    opened: aiohttp.ClientSession = connections.sessions[loop][0]
    return opened


async def _open_until_the_loop_ends(
    connections: Connections, loop: asyncio.AbstractEventLoop
) -> AsyncIterator[aiohttp.ClientSession]:
    """A generator, since `asyncio.run` closes those as it ends. A task would be seen by the app."""
    async with aiohttp.ClientSession(
        # No limit, since each endpoint has its own.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_IDLE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),  # The call's deadline is the only one.
    ) as opened:
        try:
            yield opened
        finally:
            connections.sessions.pop(loop, None)
