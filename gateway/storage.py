"""The log and the state, opened with the same settings by every command."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from audit import Log, LogError
from gateway import settings
from gateway.errors import UsageError
from gateway.state import StateError, Store
from gateway.state.postgres.address import configured_url


def open_log(*, long_lived: bool = False) -> Log:
    """In a fleet, closing it ships what was written, and a `long_lived` one also ships meanwhile."""
    home, segment_bytes = settings.make_home(), settings.number("GATEWRIGHT_SEGMENT_BYTES", 64 << 20)
    if url := configured_url():
        from gateway.fleet.member import MemberLog

        return MemberLog(url, home, long_lived=long_lived, fsync=_fsync(), segment_bytes=segment_bytes)
    if os.environ.get("GATEWRIGHT_KEY_FILE", "").strip():
        from gateway.fleet.key_file import open_keyed_log

        return open_keyed_log(home, fsync=_fsync(), segment_bytes=segment_bytes)
    return Log(home, fsync=_fsync(), segment_bytes=segment_bytes)


def open_store() -> Store:
    if (url := configured_url()) is None:
        return Store(settings.make_home(), fsync=_fsync())
    from gateway.state.postgres.database import PostgresDatabase

    return Store(PostgresDatabase(url))


@contextmanager
def store_for_command(*, embedded: bool = False) -> Iterator[Store]:
    """A fault in the state or the log ends the command with its message.

    A rehearsal asks for the `embedded` state, so that it never touches a database that replicas share.
    """
    try:
        with closing(Store(settings.make_home()) if embedded else open_store()) as store:
            yield store
    except (StateError, LogError) as error:
        raise UsageError(str(error)) from None


@contextmanager
def checkpoints_sent() -> Iterator[None]:
    """Meanwhile and at the end, if a place for them is set."""
    if not os.environ.get("GATEWRIGHT_CHECKPOINT_TO", "").strip():
        yield
        return
    from gateway.anchoring.schedule import Schedule

    with closing(Schedule(settings.make_home())):
        yield


def _fsync() -> bool:
    return settings.switch("GATEWRIGHT_FSYNC")
