"""The team's tables, and one thread's connections to them."""

import hmac
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import psycopg
from nacl.signing import SigningKey

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway import storage
from gatewright.gateway.storage.fleet import database, digest_key
from gatewright.gateway.storage.fleet.key_file import configured_keys
from gatewright.gateway.storage.state.approvals import Approval
from gatewright.gateway.storage.state.postgres.address import VARIABLE, configured_url
from gatewright.gateway.storage.state.postgres.connection import beginning, explain, lock_for
from gatewright.gateway.storage.state.postgres.migration import migrate

_STEPS = [
    [
        # `id` is that of its token. `report` is its last, as JSON.
        """CREATE TABLE gatewright.team_laptops (
            id TEXT PRIMARY KEY, principal TEXT NOT NULL, name TEXT NOT NULL,
            joined TIMESTAMPTZ NOT NULL DEFAULT now(), seen TIMESTAMPTZ, report BYTEA,
            has_left BOOLEAN NOT NULL DEFAULT false)""",
        # A log has one chain in `log_receipts`, and one more for each time that it forked.
        """CREATE TABLE gatewright.team_logs (
            log TEXT PRIMARY KEY, laptop TEXT NOT NULL, forks INT NOT NULL DEFAULT 0)""",
        "CREATE INDEX ON gatewright.team_logs (laptop)",
        """CREATE TABLE gatewright.team_faults (
            laptop TEXT, fault TEXT, found TIMESTAMPTZ NOT NULL DEFAULT now(),
            PRIMARY KEY (laptop, fault))""",
        """CREATE TABLE gatewright.team_policies (
            published BIGINT PRIMARY KEY, payload BYTEA NOT NULL, signature BYTEA NOT NULL)""",
    ]
]


class Office:
    """For one thread. Its users raise `psycopg.Error` or a `GatewrightError`."""

    def __init__(self, url: str, announce: Callable[[Approval], None] = lambda _: None) -> None:
        self.announce = announce  # tells approvers of a laptop's question
        self.fleet_keys = configured_keys()
        self.connection = database.open_for_writing(url)
        try:
            migrate(self.connection, "team", _STEPS)
            secret = digest_key.agree(self.connection, self.fleet_keys, None)
            self.store = storage.open_store()
        except BaseException:
            self.connection.close()
            raise
        self.key = SigningKey(hmac.digest(secret, b"gatewright team key v1", "sha256"))

    @contextmanager
    def transaction(self, scope: str) -> Iterator[None]:
        """Meanwhile, nobody else who names this scope writes."""
        self.connection.execute(beginning(lock_for(f"team {scope}")))
        try:
            yield
        except GatewrightError:
            self.connection.execute("ROLLBACK")
            raise
        self.connection.execute("COMMIT")

    def close(self) -> None:
        self.connection.close()
        self.store.close()


@contextmanager
def office_for_command() -> Iterator[Office]:
    """Opens an office for the lead. Any fault becomes a `UsageError`."""
    url = configured_url()
    if url is None:
        raise UsageError(f"this is for the team's lead, and needs the server's database. Set {VARIABLE}.")
    try:
        with closing(Office(url)) as office:
            yield office
    except psycopg.Error as error:
        raise UsageError(explain(url, error)) from None
    except GatewrightError as error:
        raise UsageError(str(error)) from None
