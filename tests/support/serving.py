"""Starts a command that serves pages, in a process of its own.

Importing the web libraries takes most of a server's start, so each process is forked from one
that has already imported them. `tests/surface` starts the same commands from scratch.
"""

import contextlib
import json
import multiprocessing
import os
import runpy
import sys

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


@contextlib.contextmanager
def serving(*arguments):
    """Runs `eitherway ARGUMENTS` on a free port, with today's environment, and gives its URL."""
    arguments = [
        *map(str, arguments),
        *(() if "--port" in arguments else ("--port", "0")),
        "--json",
    ]
    reader, writer = _FORKS.Pipe(duplex=False)
    process = _FORKS.Process(target=_run, args=(arguments, dict(os.environ), writer))
    with writer:
        process.start()
    try:
        with reader, open(reader.fileno(), closefd=False) as stdout:
            yield json.loads(stdout.readline())["url"]
    finally:
        process.terminate()
        process.join()
        process.close()


def _run(arguments, environment, stdout):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = os.fdopen(stdout.fileno(), "w", closefd=False)
    sys.argv[1:] = arguments
    runpy.run_module("eitherway", run_name="__main__")
