"""A replica's background connection: it fetches the digest key, sends heartbeats and ships receipts."""

import hmac
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gatewright.audit import BadRecord, LogError, vouch
from gatewright.gateway.storage.fleet import database, heartbeat
from gatewright.gateway.storage.fleet.digest_key import KeyMismatch, agree
from gatewright.gateway.storage.fleet.key_file import FleetKeys
from gatewright.gateway.storage.fleet.shipping import ChainForkError, Shipment
from gatewright.gateway.storage.state.postgres.connection import Connection
from gatewright.gateway.system import diagnostics

PAUSE_SECONDS = 0.5
BEAT_SECONDS = 2.0


class Uplink:
    """Ships receipts and sends heartbeats from a background thread.

    `keyed` is for any thread. Once `start` or `finish` is called, the connection is that thread's.
    """

    def __init__(self, url: str, home: Path, replica: str, keys: FleetKeys | None, run: str | None) -> None:
        self._url = url
        self._home = home
        self._keys = keys
        self._run = run
        self._shipment = Shipment(home, replica)
        self._connection: Connection | None = None
        self._key: bytes | None = None
        self._keyed: hmac.HMAC | None = None  # None while the key is unknown, or not the fleet's
        self._why_no_key = ""
        self._retry_at = 0.0
        self._last_heartbeat = float("-inf")
        self._has_sent_files = False
        self._failure: str | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="shipping", daemon=True)

    def join(self) -> None:
        """Connects, and agrees on the digest key.

        Raises KeyMismatch. A database that is down only leaves the key unknown.
        """
        try:
            with self._connected():
                pass
        except KeyMismatch:
            raise
        except LogError:
            pass

    def keyed(self) -> hmac.HMAC:
        """Returns an HMAC with the fleet's digest key. Raises LogError while that key is unknown."""
        if not self._keyed and time.monotonic() >= self._retry_at:
            # Asked here too, so that the first call after an outage is served.
            with (
                suppress(LogError),
                self._agreeing_on_key(),
                closing(database.open_for_writing(self._url)) as own,
            ):
                self._agree(own)
        keyed = self._keyed
        if keyed:
            return keyed
        raise LogError(self._why_no_key)

    def start(self) -> None:
        self._thread.start()

    def finish(self, seconds: float) -> None:
        """Ship what is left, for at most that long."""
        self._closing.set()
        if not self._thread.ident:
            self.start()
        self._thread.join(seconds)
        if self._thread.is_alive():
            _warn(f"the database has not taken them in {seconds:g} seconds")

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._last_heartbeat = float("-inf")
        self._has_sent_files = False

    def _work(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.is_set()
            was_connected = self._connection is not None
            failure = self._round(is_last)
            if failure and was_connected and not self._connection:  # it may only have been an old one
                failure = self._round(is_last)
            if failure and (is_last or failure != self._failure):
                _warn(failure)
            elif self._failure and not failure:
                diagnostics.info("receipts are being shipped again")
            self._failure = failure
            self._closing.wait(PAUSE_SECONDS)
        self.disconnect()

    def _round(self, is_last: bool) -> str | None:
        """Ships what is waiting. Returns what went wrong, or None."""
        try:
            with self._connected() as connection:
                if not self._has_sent_files:
                    if self._keys:
                        vouch(self._home, self._keys.vouching)
                    self._shipment.send_files(connection)
                    self._has_sent_files = True
                while self._shipment.send_batch(connection):
                    self._beat(connection)
                if is_last and self._run:
                    heartbeat.end(connection, self._run)
        except LogError as error:
            return str(error)
        except Exception as error:  # the thread must outlive it, or nothing would be shipped again
            self.disconnect()
            failure = f"an internal error ({type(error).__name__})"
            if failure != self._failure:  # a lasting fault is logged once
                diagnostics.log_internal_error("shipping receipts failed", error)
            return failure
        return None

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        with database.explained(self._url, self._home):
            try:
                with self._agreeing_on_key():
                    self._connection = self._connection or database.open_for_writing(self._url)
                    self._agree(self._connection)
                self._beat(self._connection)
                yield self._connection
            except (
                ChainForkError,
                BadRecord,
                OSError,
            ):  # the connection is sound, and shows that this gateway runs
                raise
            except BaseException:
                self.disconnect()
                raise

    @contextmanager
    def _agreeing_on_key(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            with database.explained(self._url, self._home):
                yield
        except LogError as error:
            if isinstance(error, KeyMismatch):
                self._why_no_key = str(error)
                self._keyed = None
            elif not self._keyed:
                self._why_no_key = f"the fleet's digest key is not known yet, as {error}"
            # A database that is slow to fail must not take up the time of every call.
            self._retry_at = time.monotonic() + 4 * (time.monotonic() - began)
            raise

    def _agree(self, connection: Connection) -> None:
        self._key = agree(connection, self._keys, self._key)
        self._keyed = self._keyed or hmac.new(self._key, digestmod="sha256")

    def _beat(self, connection: Connection) -> None:
        if self._run and time.monotonic() - self._last_heartbeat >= BEAT_SECONDS:
            heartbeat.beat(connection, self._run)
            self._last_heartbeat = time.monotonic()


def _warn(cause: str) -> None:
    diagnostics.warn("receipts are waiting on this disk to be shipped", cause=cause)
