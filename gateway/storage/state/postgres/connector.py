"""Connects on another thread, so that a database that hangs does not hold up every call."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from gatewright.gateway.storage.state.postgres.connection import CONNECT_SECONDS, Connection, NoAnswerError

USUAL_SECONDS = CONNECT_SECONDS + 2.0  # the first replica also makes the tables
SUSPECT_SECONDS = 0.2
RETRY_SECONDS = 1.0


class Connector:
    """Opens connections on a background thread.

    One attempt at a time. Once the database has been slow to fail, callers hardly wait for it.
    """

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._attempt: Future[Connection] | None = None
        self._began = 0.0
        self.hang: Exception | None = None  # the last fault, if it was slow in coming

    def take(self) -> Connection:
        """Waits for a connection. Raises the attempt's error, or if the wait runs out, the last one."""
        self._forget_failure()
        attempt = self._attempt or self._start_attempt()
        deadline = self._began + (SUSPECT_SECONDS if self.hang else USUAL_SECONDS)
        if not wait([attempt], max(0, deadline - time.monotonic())).done:
            self.hang = self.hang or NoAnswerError("it does not answer")
            raise self.hang.with_traceback(None)
        self._attempt = None
        return attempt.result()

    def keep_trying(self) -> None:
        """Starts another attempt if the database has been hanging. Never waits."""
        if self.hang and time.monotonic() >= self._began + RETRY_SECONDS:
            self._forget_failure()
            if self._attempt is None:
                self._start_attempt()

    def close(self) -> None:
        attempt = self._attempt
        self._attempt = None
        if attempt:
            attempt.add_done_callback(_hang_up)

    def _forget_failure(self) -> None:
        if self._attempt and self._attempt.done() and self._attempt.exception():
            self._attempt = None

    def _start_attempt(self) -> Future[Connection]:
        self._attempt = Future()
        self._began = time.monotonic()
        threading.Thread(target=self._run, args=[self._attempt], name="database", daemon=True).start()
        return self._attempt

    def _run(self, attempt: Future[Connection]) -> None:
        try:
            connection = self._connect()
        except Exception as error:
            self.hang = error if time.monotonic() > self._began + SUSPECT_SECONDS else None
            attempt.set_exception(error)
        else:
            self.hang = None
            attempt.set_result(connection)


def _hang_up(attempt: Future[Connection]) -> None:
    if attempt.exception() is None:
        attempt.result().close()
