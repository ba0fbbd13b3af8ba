"""Bounded queues of work that no caller waits for, and the threads that do it.

Threads, not tasks on a loop: the work runs users' synchronous hooks, which may block, or refuse to
run inside an event loop, as Django's queries do.
"""

import contextvars
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import monotonic

from eitherway._base.notices import report_error, warn
from eitherway._base.threads import Signal, new_lock, start_thread

# Limits on all lanes together.
MAX_RUNNING = 64
MAX_PENDING = 10_000
MAX_BYTES = 128 * 2**20
# Even when those are reached, each lane may have this share of them. So none can be starved.
_RESERVED_SHARE = 1 / 8

_IDLE_SECONDS = 10.0


@dataclass(eq=False)
class Task:
    lane: Hashable
    size: int
    """The bytes that it keeps alive."""
    work: Callable[[], None]
    on_end: Callable[[], None]
    """Called exactly once: after `work`, or without waiting for it if the task is cancelled."""
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    ending: bool = False
    ended: Signal = field(default_factory=Signal)


@dataclass
class _Lane:
    queue: deque[Task] = field(default_factory=deque)
    running: int = 0
    size: int = 0


@dataclass(eq=False)
class _Thread:
    task: Task | None = None
    woken: Signal = field(default_factory=Signal)


class Background:
    """A free thread takes the next task of the lane that has the fewest running."""

    def __init__(self) -> None:
        self._lanes: defaultdict[Hashable, _Lane] = defaultdict(_Lane)
        self._pending: set[Task] = set()
        """The tasks that are queued or running."""
        self._running = self._size = 0
        self.submitted = 0
        self._idle: list[_Thread] = []
        self._lock = new_lock()

    def has_room(self, lane_key: Hashable, size: int) -> bool:
        lane = self._lanes.get(lane_key) or _Lane()
        count_fits = (
            len(self._pending) < MAX_PENDING
            or len(lane.queue) + lane.running < MAX_PENDING * _RESERVED_SHARE
        )
        size_fits = (
            self._size + size <= MAX_BYTES or lane.size + size <= MAX_BYTES * _RESERVED_SHARE
        )
        if not (count_fits and size_fits):
            limits = f"{MAX_PENDING:,} calls or {MAX_BYTES >> 20} MB"
            message = (
                f"Shadow calls and audits have queued up to {limits}, so new ones are skipped."
            )
            warn("backlog", message, again_after=60)
        return count_fits and size_fits

    def is_half_full(self) -> bool:
        return len(self._pending) >= MAX_PENDING // 2 or self._size >= MAX_BYTES // 2

    def submit(self, task: Task) -> None:
        with self._lock:
            self.submitted += 1
            self._pending.add(task)
            lane = self._lanes[task.lane]
            lane.queue.append(task)
            lane.size += task.size
            self._size += task.size
            if not (first := self._take()):
                return
            if idle := self._idle.pop() if self._idle else None:
                idle.task = first
        if idle:
            idle.woken.set()
            return
        new = _Thread(first)
        if not start_thread("background", lambda: self._work(new), native=False):
            self._end(first)
            with self._lock:
                self._release(first)

    def wait(self, until: float) -> bool:
        """Wait for the tasks that are pending now, and return whether they all ended."""
        return all(task.ended.wait(until) for task in self._pending.copy())

    def cancel_all(self) -> None:
        for task in self._pending.copy():
            self._end(task)

    def release_threads(self) -> None:
        for idle in self._idle.copy():
            idle.woken.set()

    def _work(self, thread: _Thread) -> None:
        while thread.task:
            self._run(thread.task)
            with self._lock:
                self._release(thread.task)
                thread.task, thread.woken = self._take(), Signal()
                if thread.task:
                    continue
                self._idle.append(thread)
            thread.woken.wait(monotonic() + _IDLE_SECONDS)
            with self._lock:
                if not thread.task:
                    self._idle.remove(thread)

    def _run(self, task: Task) -> None:
        try:
            if not task.ending:
                task.context.run(task.work)
        except BaseException as error:  # Even `sys.exit()` in a hook must not end this thread.
            report_error("A shadow call or an audit", error)
        self._end(task)

    def _take(self) -> Task | None:
        waiting = (lane for lane in self._lanes.values() if lane.queue)
        lane = min(waiting, key=lambda lane: lane.running, default=None)
        if lane and (self._running < MAX_RUNNING or lane.running < MAX_RUNNING * _RESERVED_SHARE):
            lane.running += 1
            self._running += 1
            return lane.queue.popleft()
        return None

    def _release(self, task: Task) -> None:
        lane = self._lanes[task.lane]
        lane.running -= 1
        lane.size -= task.size
        self._running -= 1
        self._size -= task.size
        if not (lane.queue or lane.running):
            del self._lanes[task.lane]

    def _end(self, task: Task) -> None:
        with self._lock:
            if task.ending:
                return
            task.ending = True
        try:
            task.on_end()
        except Exception as error:
            report_error("Logging a shadow call or an audit", error)
        self._pending.discard(task)
        task.ended.set()
