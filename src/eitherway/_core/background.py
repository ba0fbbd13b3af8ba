"""A bounded queue of work that no caller waits for, and the threads that do it.

Threads, not tasks on a loop: the work runs users' synchronous hooks, which may block.
"""

import contextvars
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from eitherway._base.notices import warn
from eitherway._base.threads import start_thread

MAX_RUNNING = 64
MAX_PENDING = 10_000
_IDLE_SECONDS = 10.0


@dataclass(eq=False)
class Task:
    work: Callable[[], None]
    on_end: Callable[[], None]
    """Called exactly once: after `work`, or without it if the queue is closed first."""
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    ending: bool = False


class Background:
    def __init__(self) -> None:
        self._queue: deque[Task] = deque()
        self._pending: set[Task] = set()
        """Queued or running."""
        self._threads = self._idle_threads = 0
        self._lock = threading.Lock()
        self._queued, self._ended = threading.Condition(self._lock), threading.Condition(self._lock)

    def has_room(self) -> bool:
        if len(self._pending) < MAX_PENDING:
            return True
        message = f"{MAX_PENDING:,} comparisons wait for the model, so new ones are skipped."
        warn("backlog", message, again_after=60)
        return False

    def submit(self, task: Task) -> None:
        with self._lock:
            self._pending.add(task)
            self._queue.append(task)
            self._queued.notify()
            if len(self._queue) > self._idle_threads and self._threads < MAX_RUNNING:
                self._threads += start_thread("background", self._work)
            stranded = not self._threads
        if stranded:
            self.cancel_all()

    def wait(self, until: float) -> bool:
        """Wait for the tasks that are pending now, and return whether they all ended."""
        with self._lock:
            waiting = self._pending.copy()
            timeout = min(max(0.0, until - monotonic()), threading.TIMEOUT_MAX)
            return self._ended.wait_for(lambda: waiting.isdisjoint(self._pending), timeout)

    def cancel_all(self) -> None:
        with self._lock:
            self._queue.clear()
            pending = self._pending.copy()
        for task in pending:
            self._end(task)

    def _work(self) -> None:
        while task := self._next_task():
            try:
                task.context.run(task.work)
            finally:
                self._end(task)
            del task  # An idle thread must not keep a call's arguments alive.

    def _next_task(self) -> Task | None:
        with self._lock:
            self._idle_threads += 1
            self._queued.wait_for(lambda: self._queue, _IDLE_SECONDS)
            self._idle_threads -= 1
            if self._queue:
                return self._queue.popleft()
            self._threads -= 1
            return None

    def _end(self, task: Task) -> None:
        with self._lock:
            if task.ending:
                return
            task.ending = True
        try:
            task.on_end()
        finally:
            with self._lock:
                self._pending.discard(task)
                self._ended.notify_all()
