"""A throwaway MariaDB server on loopback."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile

from tests.support.processes import eventually
from tests.support.server import closed_port


def program():
    return shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")


@contextlib.contextmanager
def mariadb():
    """Gives a function that makes a database from a script, and returns its URL."""
    port, numbers = closed_port().rpartition(":")[2], itertools.count()
    client = ["mariadb", "--no-defaults", "-h127.0.0.1", f"-P{port}", "-uroot"]
    client += ["--default-character-set=utf8mb4"]

    def new_database(script=""):
        name = f"module{next(numbers)}"
        whole = f"CREATE DATABASE {name} CHARACTER SET utf8mb4; USE {name}; {script}"
        subprocess.run(client, input=whole, text=True, check=True)
        return f"mysql://root@127.0.0.1:{port}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        options = [f"--datadir={folder}", "--innodb-log-file-size=8M"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        install = ["mariadb-install-db", "--no-defaults", "--skip-name-resolve", *options]
        subprocess.run(install, check=True, capture_output=True)
        options += [f"--socket={folder}/socket", f"--port={port}", "--bind-address=127.0.0.1"]
        options += ["--skip-grant-tables", "--skip-ssl"]
        with subprocess.Popen(
            [program(), "--no-defaults", *options], stderr=subprocess.DEVNULL
        ) as server:
            try:
                ping = [*client, "-e", "SELECT 1"]
                eventually(lambda: subprocess.run(ping, capture_output=True).returncode == 0, 60)
                yield new_database
            finally:
                server.kill()
