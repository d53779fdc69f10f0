"""The log and the state, opened with the same settings by every command."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from audit import Log, LogError
from gateway import settings
from gateway.errors import UsageError
from gateway.state import StateError, Store


def open_log() -> Log:
    segment_bytes = settings.number("GATEWRIGHT_SEGMENT_BYTES", 64 << 20)
    return Log(settings.make_home(), fsync=_fsync(), segment_bytes=segment_bytes)


def open_store() -> Store:
    return Store(settings.make_home(), fsync=_fsync())


@contextmanager
def store_for_command() -> Iterator[Store]:
    """A fault in the state or the log ends the command with its message."""
    try:
        with closing(open_store()) as store:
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
