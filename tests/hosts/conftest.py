import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from tests.support.processes import eventually
from tests.support.server import closed_port


@pytest.fixture
def start(tmp_path):
    """Starts `python -m ARGUMENTS` in the test's folder, with its output in `process.output`."""
    started = []

    def in_background(*arguments, program=(sys.executable, "-m")):
        output = tmp_path / f"output-{len(started)}"
        with output.open("w") as file:
            command = [*program, *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=tmp_path, stdout=file, stderr=file, start_new_session=True
            )
        process.output = output
        started.append(process)
        return process

    yield in_background
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Port:
    def __init__(self):
        self.url = closed_port()
        self.number = int(self.url.rpartition(":")[2])

    def wait(self):
        def is_open():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.number)) == 0

        eventually(is_open, 60)


@pytest.fixture
def port():
    return Port()


@pytest.fixture
def redis_url(start):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port = Port()
    start("--bind", "127.0.0.1", "--port", port.number, "--save", "", program=["redis-server"])
    port.wait()
    return f"redis://127.0.0.1:{port.number}"
