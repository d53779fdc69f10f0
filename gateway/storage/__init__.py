"""Opens what the gateway keeps, with the same settings for every command.

- The *log* holds receipts (`gatewright.audit`). `checkpoints` sends its signed roots elsewhere.
- The *state* holds sessions, approvals, limits, pins and tokens (`state`). `answers` writes to both.
- In a *fleet*, replicas share the state and gather their logs in PostgreSQL (`fleet`).

Start at `open_log` and `open_store`.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gatewright.audit import Log, LogError
from gatewright.errors import UsageError
from gatewright.gateway.storage import reserve
from gatewright.gateway.storage.state import StateError, Store
from gatewright.gateway.storage.state.pins import Pin
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system import settings
from gatewright.policies import FileName, mark_in_use


def open_log(*, long_lived: bool = False, despite_key: bool = False) -> Log:
    """Opens the receipt log that the settings describe.

    In a fleet, closing it ships what was written, and a `long_lived` one also ships meanwhile.

    A receipt with no digest in it can be written `despite_key`, and shipped once the key is the fleet's.
    """
    home = settings.make_home()
    reserve.keep(home)
    segment_bytes = settings.number("GATEWRIGHT_SEGMENT_BYTES", 64 << 20)
    url = configured_url()
    if url:
        from gatewright.gateway.storage.fleet.digest_key import KeyMismatch
        from gatewright.gateway.storage.fleet.member import MemberLog
        from gatewright.gateway.system import diagnostics

        try:
            return MemberLog(url, home, long_lived=long_lived, fsync=_fsync(), segment_bytes=segment_bytes)
        except (KeyMismatch, UsageError) as error:
            if not despite_key:
                raise
            diagnostics.warn("the receipt will wait on this disk to be shipped", cause=error)
    elif os.environ.get("GATEWRIGHT_KEY_FILE", "").strip():
        from gatewright.gateway.storage.fleet.key_file import open_keyed_log

        return open_keyed_log(home, fsync=_fsync(), segment_bytes=segment_bytes)
    return Log(home, fsync=_fsync(), segment_bytes=segment_bytes)


def open_store() -> Store:
    """Opens the state: in PostgreSQL if a database is set, and otherwise in the home's SQLite file."""
    url = configured_url()
    if url is None:
        return Store(settings.make_home(), fsync=_fsync())
    from gatewright.gateway.storage.state.postgres.database import PostgresDatabase

    _mention_left_state(settings.home_path())
    return Store(PostgresDatabase(url))


def pins() -> list[Pin]:
    """Lists the pinned tools, without creating any state. Raises `UsageError`."""
    url = configured_url()
    if url:
        from gatewright.gateway.storage.state.postgres.database import PostgresDatabase

        try:
            with closing(database := PostgresDatabase(url, migrates=False)):
                return Store(database).pins.tools() if database.has_tables() else []
        except StateError as error:
            way_out = "To do without the fleet's pinned tools, unset the database's URL."
            raise UsageError(f"{str(error).removesuffix('.')}. {way_out}") from None
    if not (settings.home_path() / "state.db").exists():
        return []
    with store_for_command() as store:
        return store.pins.tools()


@contextmanager
def store_for_command() -> Iterator[Store]:
    """Opens the state for a command. A fault in the state or the log becomes a `UsageError`."""
    try:
        with closing(open_store()) as store:
            yield store
    except (StateError, LogError) as error:
        raise UsageError(str(error)) from None


@contextmanager
def checkpoints_sent() -> Iterator[None]:
    """Sends checkpoints during the block and at its end, if a destination is set."""
    if not os.environ.get("GATEWRIGHT_CHECKPOINT_TO", "").strip():
        yield
        return
    from gatewright.gateway.storage.checkpoints.schedule import Schedule

    with closing(Schedule(settings.make_home())):
        yield


@contextmanager
def guarding(*fixed: FileName, secret: Sequence[FileName] = ()) -> Iterator[None]:
    """During the block, no gateway on this home lets an agent change `fixed` files or touch `secret` ones."""
    if not any((*fixed, *secret)):
        yield
        return
    with mark_in_use(settings.make_home(), fixed, secret) as failure:
        if failure:
            from gatewright.gateway.system import diagnostics

            diagnostics.warn(
                "other gateways will not guard this one's files until it restarts", cause=failure
            )
        yield


def _mention_left_state(home: Path) -> None:
    left = home / "state.db"
    if not left.exists() or (said := home / "fleet" / "state-left").exists():
        return
    from gatewright.gateway.system import diagnostics

    diagnostics.warn(
        "this home now uses the shared database, so the halts, labels, limits, approvals, pins and tokens "
        "in its own do not apply. To list them, unset the database's URL",
        file=left,
    )
    with suppress(OSError):  # then it is said again
        said.parent.mkdir(mode=0o700, exist_ok=True)
        said.touch(mode=0o600)


def _fsync() -> bool:
    return settings.switch("GATEWRIGHT_FSYNC")
