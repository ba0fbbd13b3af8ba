"""Sends one request to one model."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable
from fnmatch import fnmatchcase
from functools import cached_property, partial
from time import monotonic

from eitherway._base.jsonable import snapshot
from eitherway._base.waiting import ASYNCIO, AsyncioJob, DeadlineExceeded, Job, Waiter
from eitherway._models.exchange import Attempt, CallContext, Failure, Reply, Request
from eitherway._models.model import Model, ModelLike, model_name, works_on_any_loop
from eitherway._models.network import SERVER_VARIABLES, Network

PendingReply = Job[tuple[Reply, Attempt]]


class Client:
    """Chooses the event loop for each request, and hands the request to the model's endpoint."""

    def __init__(self, model: ModelLike, network: Network) -> None:
        self.name = model_name(model)
        self.min_confidence, self.timeout, self._rpm = (
            (model.min_confidence, model.timeout, model.rpm)
            if isinstance(model, Model)
            else (None, None, None)
        )
        self._model = model
        self._network = network
        self._works_on_any_loop = works_on_any_loop(model)

    @cached_property
    def identity(self) -> str:
        """All that could change the model's reply, or whose account it is for. It holds secrets."""
        names = ("base_url", "api_key", "max_tokens", "min_confidence", "headers", "extra_body")
        model = self._model
        if isinstance(model, str):  # From the environment, and the same as if given in code.
            with contextlib.suppress(ValueError):
                model = Model(model)
        given = [getattr(model, name, None) for name in (*names, "settings")]
        given.append(getattr(getattr(model, "client", None), "api_key", None))  # pydantic-ai's.
        return repr([self.name, snapshot(given)])

    @property
    def server(self) -> str:
        """Where its requests go, if it says. Two servers may give one name to two models."""
        variable = SERVER_VARIABLES.get(self.name.partition(":")[0], "")
        given = getattr(self._model, "base_url", None)
        return str(given or os.environ.get(variable, "")).rstrip("/")

    async def send(
        self, request: Request, context: CallContext, waiter: Waiter
    ) -> tuple[Reply, Attempt]:
        """Get a reply, or raise `Failure` or `DeadlineExceeded`."""
        if waiter is not ASYNCIO or not self._works_on_any_loop:
            return await self.start(request, context).result(waiter)
        app_loop = self._network.app_loop
        if not app_loop.is_trusted():
            answered = await self.start(request, context).result(waiter)
            app_loop.count_reply()
            return answered
        try:
            async with asyncio.timeout(context.until - monotonic()):
                return await self._send_here(request, context, count_timeout=False)
        except TimeoutError:
            # The server was slow, or the app stalled its loop. The network loop can tell which.
            app_loop.distrust()
            raise DeadlineExceeded from None

    def start(
        self, request: Request, context: CallContext, *, until: float | None = None
    ) -> PendingReply:
        """Start a request on the network loop, so that the calling thread is free to go on.

        Args:
            until: When to cancel it, if not at the call's deadline.
        """
        if monotonic() >= context.until:
            raise DeadlineExceeded
        try:
            send = partial(self._send_here, request, context)
            return AsyncioJob(self._network.loops.get("network"), send, until or context.until)
        except (RuntimeError, OSError) as error:  # Out of threads or files, or Python is exiting.
            raise Failure("unavailable", f"No request can be sent: {error}") from None

    def _send_here(
        self, request: Request, context: CallContext, count_timeout: bool = True
    ) -> Awaitable[tuple[Reply, Attempt]]:
        if context.meter:
            context.meter.check(self.name)
        provider, endpoint = self._network.resolve(self._model)
        provider.check(request)
        for file in request.files:
            if not any(fnmatchcase(file.media_type, kind) for kind in provider.media_types):
                takes = ", ".join(provider.media_types) or "no files"
                raise Failure("misconfigured", f"{self.name} takes {takes}, not {file.media_type}.")
        return endpoint.send(
            self.name, provider, request, context, rpm=self._rpm, count_timeout=count_timeout
        )
