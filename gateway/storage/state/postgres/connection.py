"""The one way to connect: every wait ends, and `explain` words a fault without the password."""

import hashlib
import os
import re
import time
from collections.abc import Generator
from typing import Any, TypeVar
from urllib.parse import quote

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import TupleRow

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.storage.state.postgres.address import FORM, VARIABLE

T = TypeVar("T")

CONNECT_SECONDS = 3
LOCK_SECONDS = 3
# Less than a lock is waited for, so that a frozen replica loses its locks before it costs anyone a call.
IDLE_SECONDS = 2

# The URL may say otherwise.
_DEFAULTS = {
    "connect_timeout": str(CONNECT_SECONDS),
    "fallback_application_name": "gatewright",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# It may not here: a standby would answer with labels and halts that are out of date.
_FIXED = {"target_session_attrs": "read-write", "client_encoding": "UTF8"}
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")


class NoAnswerError(GatewrightError, psycopg.OperationalError):
    """The server stopped answering, and the connection has been closed."""


class Connection(psycopg.Connection[TupleRow]):
    """A connection whose every wait has a timeout.

    libpq would wait for ever on a frozen server, whose kernel still answers keepalives.
    """

    patience: float = 10  # seconds of silence

    def wait(self, gen: Generator[Any, Any, T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._while_heard(gen), *args, **kwargs)
        except NoAnswerError:
            self.close()
            raise

    def _while_heard(self, steps: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        try:
            wanted = next(steps)
            heard = time.monotonic()
            while (ready := (yield wanted)) or time.monotonic() < heard + self.patience:
                wanted = steps.send(ready)
                heard = time.monotonic() if ready else heard
        except StopIteration as end:
            result: T = end.value
            return result
        raise NoAnswerError(f"it has not answered for {self.patience:g} seconds")


def connect(url: str, *, patience: float = 10) -> Connection:
    """Connects, in autocommit.

    Raises `UsageError` for a malformed URL, and `psycopg.Error`: see `explain`.
    """
    options: dict[str, Any] = _DEFAULTS | parameters(url) | _FIXED
    try:
        connection = Connection.connect(autocommit=True, **options)
    except UnicodeError:
        raise psycopg.OperationalError("no host can have that name") from None
    connection.patience = min(patience, CONNECT_SECONDS)
    try:
        [(process,)] = connection.execute("SELECT pg_backend_pid()")
    except BaseException:
        connection.close()
        raise
    if process != connection.info.backend_pid:  # a pooler, whose next server would lack what was prepared
        connection.prepare_threshold = None
    connection.patience = patience
    return connection


def parameters(url: str) -> dict[str, str]:
    """Parses the URL into connection parameters, without connecting. Raises `UsageError`."""
    try:
        found = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):  # whose words quote the URL
        found = None
    if (
        found is None
        or _has_stray_password(url, found)
        or not all(map(_is_port, found.get("port", "").split(",")))
        or found.get("sslmode", "prefer") not in _SSL_MODES
        or not found.get("connect_timeout", "1").isdecimal()
    ):
        raise UsageError(
            f"{VARIABLE} is malformed. Write it as {FORM}, with libpq's parameters after a ?, "
            "and percent-encode any @ / ? % or space in the password."
        )
    return found


def place(url: str) -> str:
    """For messages: the host, port and database."""
    given = parameters(url)
    port = f":{given['port']}" if given.get("port") else ""
    return f"{given.get('host', 'localhost')}{port}/{given.get('dbname', '')}".rstrip("/")


def explain(url: str, error: Exception) -> str:
    """Describes a database error.

    One line, with no password, and none of the server's details, which quote stored values.
    """
    primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
    cause = (primary or str(error)).strip().partition("\n")[0].rpartition(" failed: ")[2]
    given = parameters(url)
    for secret in filter(None, [given.get("password"), given.get("sslpassword"), os.getenv("PGPASSWORD")]):
        cause = cause.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return f"the PostgreSQL database at {place(url)} cannot be used: {' '.join(cause.split())}"


def beginning(*locks: int) -> str:
    """Statements that open a transaction and take these locks, in one round trip.

    Nothing outlives the transaction, so that a pooler may lend the connection to others. Locks are
    always taken in one order, and each later statement sees all that their last holder wrote.
    """
    return "; ".join(
        [
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'",
            f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'",
            *(f"SELECT pg_advisory_xact_lock({lock:d})" for lock in sorted(set(locks))),
        ]
    )


def lock_for(name: str) -> int:
    """Returns the advisory lock's number for a name.

    Two names that share a number only wait for each other.
    """
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8, person=b"gatewright")
    return int.from_bytes(digest.digest()) >> 1


def _has_stray_password(url: str, found: dict[str, str]) -> bool:
    """Whether the password has slipped into another part of the URL.

    A slip in punctuation moves it, or the rest of it, into a part that messages do show.
    """
    shown = " ".join(value for name, value in found.items() if not name.endswith("password")).lower()
    return (
        "@" in found.get("host", "") + found.get("dbname", "")
        or ":" in found.get("user", "")
        or "password=" in shown
        or re.match(r"\w+://[^/@]*[?&]password=[^/@]*@", url) is not None  # libpq takes that for a user
    )


def _is_port(text: str) -> bool:
    return not text or (text.isascii() and text.isdecimal() and len(text) <= 5 and 0 < int(text) < 1 << 16)
