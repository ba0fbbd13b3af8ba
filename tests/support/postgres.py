"""A throwaway PostgreSQL server on loopback, and a pooler in front of it."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.processes import eventually
from tests.support.server import closed_port

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
EMPTY_THE_DATABASE = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid();
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
END $$;
CREATE SCHEMA public AUTHORIZATION pg_database_owner;
GRANT USAGE ON SCHEMA public TO PUBLIC;
"""


def programs():
    """The folder of PostgreSQL's server programs, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


@contextlib.contextmanager
def pooled(url, setting=""):
    """The database's URL through PgBouncer, where all clients share one server session."""
    server, port = urlsplit(url), int(closed_port().rpartition(":")[2])

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port} user=test\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n{setting}\n"
        )
        user = ["-u", "postgres"] if os.geteuid() == 0 else []  # It will not run as root.
        with subprocess.Popen([PGBOUNCER, "-q", *user, config]) as process:
            try:
                eventually(is_listening)
                yield f"postgresql://test@127.0.0.1:{port}{server.path}"
            finally:
                process.kill()


class Postgres:
    def __init__(self):
        self._user = "postgres" if os.geteuid() == 0 else None  # It will not run as root.
        self._port = closed_port().rpartition(":")[2]
        self._numbers = itertools.count()
        self._in_use, self._spare = [], []

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        # `crash` stops the server and not the machine, so no commit is lost without fsync.
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self, options=""):
        """Creates an empty database with the options of `CREATE DATABASE`, and gives its URL."""
        name = f"log{next(self._numbers)}"
        if self._spare and not options:
            self._execute(f"ALTER DATABASE {self._spare.pop()} RENAME TO {name}")
        else:
            self._execute(f"CREATE DATABASE {name} {options}")
        if not options:
            self._in_use.append(name)
        return self._url(name)

    def recycle_databases(self):
        """Empties the databases given out so far, which is much quicker than making new ones."""
        while self._in_use:
            name = self._in_use.pop()
            self._execute(f"ALTER DATABASE {name} RESET ALL")
            self._execute(EMPTY_THE_DATABASE, name)
            self._spare.append(name)

    def _url(self, database):
        return f"postgresql://test@127.0.0.1:{self._port}/{database}"

    def _execute(self, statement, database="postgres"):
        import psycopg  # Only the tests that use this server need it.

        with psycopg.connect(self._url(database), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)
