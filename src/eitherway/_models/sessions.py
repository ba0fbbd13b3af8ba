"""One pool of HTTP connections for each event loop that carries requests."""

import asyncio
from collections.abc import AsyncIterator

import aiohttp

from eitherway._base.process import emptied_by_fork

# A forked child drops its copies. Their closing is then queued on loops that it never runs, which
# is as it must be: to close the parent's connections would unregister them for the parent too.
_open: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, object]] = emptied_by_fork({})


async def session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _open:
        lifetime = _until_the_loop_ends(loop)
        _open[loop] = await anext(lifetime), lifetime
    return _open[loop][0]


async def _until_the_loop_ends(
    loop: asyncio.AbstractEventLoop,
) -> AsyncIterator[aiohttp.ClientSession]:
    """`asyncio.run` closes async generators as it ends. Unlike a task, an app never sees one."""
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),  # Each endpoint has a bound of its own.
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),  # The call's deadline is the only one.
    ) as opened:
        try:
            yield opened
        finally:
            _open.pop(loop, None)
