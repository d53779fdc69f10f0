"""A real PostgreSQL on loopback: one server a test process, and a new database a test."""

import itertools
import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from support.programs import require

ROLE, PASSWORD = "agents", "tangerine-Kx7-walrus"


class Postgres:
    """A context manager. Its databases belong to a plain role, which logs in with a password."""

    def __init__(self, *settings):
        """Each setting is `name=value`. Unless they say otherwise, it does not wait for the disk."""
        self._programs = Path(require("initdb")).resolve().parent
        self._settings = ["fsync=off", "shared_buffers=16MB", "listen_addresses=127.0.0.1", *settings]
        self._numbers = itertools.count()
        self._server = None
        self._as = {}
        if os.geteuid() == 0:  # as which PostgreSQL refuses to run
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="gwpg", dir="/tmp")
        self.folder = Path(self._scratch.name)
        if self._as:
            os.chown(self.folder, self._as["user"], self._as["group"])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        options = "--no-sync --locale=C -E UTF8 -U admin --auth-local=trust --auth-host=scram-sha-256"
        assert self._spawn("initdb", *options.split()).wait() == 0, self.log()
        self.start()
        self.administer(f"CREATE ROLE {ROLE} LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        self._scratch.cleanup()

    @property
    def pid(self):
        return self._server.pid

    def new_database(self, options=""):
        """Its URL."""
        name = f"test{next(self._numbers)}"
        self.administer(f"CREATE DATABASE {name} OWNER {ROLE} {options}")
        return f"postgresql://{ROLE}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def administer(self, statement):
        with psycopg.connect(
            host=str(self.folder), port=self.port, user="admin", dbname="postgres", autocommit=True
        ) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        """Unless it is running. Returns once it takes connections."""
        if self._server:
            return
        settings = [*self._settings, f"port={self.port}", f"unix_socket_directories={self.folder}"]
        self._server = self._spawn("postgres", *(f"--{setting}" for setting in settings))
        deadline = time.monotonic() + 60
        while self._server.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                self.administer("SELECT 1")
                return
            time.sleep(0.02)
        raise RuntimeError(f"PostgreSQL did not start:\n{self.log()}")

    def stop(self, *, crash=False):
        server, self._server = self._server, None
        if server:
            server.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            server.wait(60)

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers."""
        (server := psutil.Process(self._server.pid)).suspend()
        children = server.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in [*children, server]:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def _spawn(self, program, *arguments):
        require(program)
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(
                [self._programs / program, "-D", self.folder / "data", *arguments],
                cwd=self.folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._as,
            )


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    postgres.start()  # a test that failed may have left it stopped
    url = postgres.new_database()
    yield url
    postgres.start()
    postgres.administer(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")
