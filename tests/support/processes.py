"""Runs scripts and commands as a user would."""

import io
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from eitherway._cli import execute
from tests.support.isolation import as_a_new_process

ROOT = Path(__file__).parents[2]
PYTHON = [
    sys.executable,
    "-X",
    "dev",
    "-W",
    "error",
    "-W",
    "ignore:This process:DeprecationWarning",
]
PRELUDE = """
import asyncio, os, sys, time
import eitherway as ew

@ew.decision(prompt="Route it.")
def route(text: str) -> ew.Ruling[str]:
    return ew.sure("refunds") if "refund" in text else ew.unsure("other")
"""


def script_command(folder, code):
    """The command for a script in which `route` is defined, and any warning is an error."""
    file = folder / "script.py"
    file.write_text(PRELUDE + textwrap.dedent(code))
    return [*PYTHON, str(file)]


def run(command, cwd=None, timeout=60, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, env=environment, cwd=cwd
    )


def run_quietly(folder, code, **variables):
    """What a script prints. It must succeed with nothing on stderr."""
    done = run(script_command(folder, code), **variables)
    # In dev mode, asyncio reports any step that a busy machine has made slow.
    complaints = re.sub(r"(?m)^Executing <.* took [\d.]+ seconds\n", "", done.stderr)
    assert (done.returncode, complaints) == (0, ""), done.stderr
    return done.stdout


def eitherway(*arguments, cwd=None, **variables):
    """Runs a command in this process, which is many times quicker than in a new one."""
    out, err = io.StringIO(), io.StringIO()
    with as_a_new_process(out, err, cwd, variables), pytest.raises(SystemExit) as exited:
        execute([*map(str, arguments)])
    return subprocess.CompletedProcess(arguments, exited.value.code, out.getvalue(), err.getvalue())


def eitherway_process(*arguments, **options):
    """Runs a command in a process of its own."""
    done = run([sys.executable, "-m", "eitherway", *map(str, arguments)], **options)
    assert "Traceback" not in done.stderr
    return done


def interrupted(command, when):
    """What a command prints on stderr after a Ctrl-C."""
    # A shell's background job inherits an ignored SIGINT. A handler is not inherited.
    ignored = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, ignored)
        try:
            eventually(when)
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=30)[1]
        finally:
            process.kill()


def eventually(condition, seconds=30):
    until = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.01)
    return result


def shared(path):
    file = ROOT.parent / "shared" / path
    if not file.exists():
        pytest.skip(f"../shared/{path} is absent")
    return file
