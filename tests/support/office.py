"""Three real `serve` replicas in front of one kind of server, and an operator with a fourth home."""

import http.client
import itertools
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from support.replicas import rows
from support.serving import Serving, bearer
from support.user import User
from support.wire import PATIENCE, wait_until

SERVER = Path(__file__).with_name("office_server.py")


class Office:
    """Its homes have nothing in common but the database's URL."""

    def __init__(self, stack, url, policy):
        *self.homes, self.operator = users = [stack.enter_context(User()) for _ in range(4)]
        for number, user in enumerate(users):
            user.env |= {"GATEWRIGHT_DATABASE_URL": url, "GATEWRIGHT_REPLICA": f"replica-{number}"}
        self._policy, self._tokens, self.ticket = policy, {}, itertools.count().__next__
        self.operator.write("received", "")
        self.describe_clock("Tells the time.")
        with ThreadPoolExecutor(3) as pool:  # together, on an empty database
            self.replicas = list(pool.map(self._serve, self.homes))

    def restart(self, number):
        self.replicas[number] = self._serve(self.homes[number])

    def describe_clock(self, words):
        self.operator.write("about", words)

    def connect(self, principal):
        """A client of each replica. The token is made on the first."""
        if principal not in self._tokens:
            self._tokens[principal] = bearer(self.homes[0], principal)
        return [replica.connect("/mcp/office", **self._tokens[principal]) for replica in self.replicas]

    def readiness(self):
        return [replica.client("/readyz").send("GET").status for replica in self.replicas]

    def command(self, *words):
        done = self.operator.cli(*words)
        assert done.returncode == 0, done.stdout + done.stderr

    def report(self, *words, status=0):
        return rows(self.operator.cli(*words, "--json"), status)

    def received(self, tool):
        """The arguments of each call of it that reached a server."""
        lines = (self.operator.home / "received").read_text().split("\n")[:-1]
        return [arguments for name, arguments in map(json.loads, lines) if name == tool]

    @contextmanager
    def load(self, clients, tool):
        """Each client keeps calling, with a new `ticket` each time. Gives a wait for that many more calls."""
        enough = threading.Event()

        def work(client):
            while not enough.wait(0.005):
                with suppress(OSError, http.client.HTTPException):  # its replica was killed
                    client.call(tool, ticket=self.ticket())

        def wait_for(calls):
            wanted = len(self.received(tool)) + calls
            wait_until(lambda: len(self.received(tool)) >= wanted)

        with ThreadPoolExecutor(len(clients)) as pool:
            workers = [pool.submit(work, client) for client in clients]
            try:
                yield wait_for
            finally:
                enough.set()
        for worker in workers:
            worker.result()

    def _serve(self, home):
        entry = {"command": sys.executable, "args": ["-I", "-S", str(SERVER), str(self.operator.home)]}
        return Serving(home, {"office": entry}, policy=self._policy, auth=True)


def race(clients, times, tool, **arguments):
    """The replies, when all the clients at once make the same call that many times."""
    start = threading.Barrier(len(clients))

    def work(client):
        start.wait(PATIENCE)
        return [client.call(tool, **arguments) for _ in range(times)]

    with ThreadPoolExecutor(len(clients)) as pool:
        return [reply for replies in pool.map(work, clients) for reply in replies]
