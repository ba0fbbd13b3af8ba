"""Keeps the library's state right across `fork` and at exit."""

import atexit
import os
import sys
import threading
from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar

Table = TypeVar("Table", bound=dict[Any, Any])


def at_fork(**handlers: Callable[[], object]) -> None:
    """`os.register_at_fork`, where there is a `fork`."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**handlers)


def emptied_by_fork(table: Table) -> Table:
    """A child starts with this table empty: what it holds depends on the parent's threads."""
    at_fork(after_in_child=table.clear)
    return table


def fork_lock() -> threading.Lock:
    """A lock that `fork` waits for, around work that a child must not inherit half done."""
    lock = threading.Lock()
    at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


class ExitStep(IntEnum):
    FINISH_COMPARISONS = 1
    WRITE_LOG = 2
    STOP_LOOPS = 3


exited = False
_exit_steps: dict[ExitStep, Callable[[], object]] = {}


def at_exit(step: ExitStep, action: Callable[[], object]) -> None:
    _exit_steps[step] = action


@atexit.register
def _exit() -> None:
    global exited
    for step in sorted(_exit_steps):
        _exit_steps[step]()
    exited = True


def cover_worker_exit() -> None:
    """Run the exit steps in a `multiprocessing` worker too, which skips `atexit`."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        Finalize(None, _exit, exitpriority=0)
