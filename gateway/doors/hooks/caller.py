"""Passes a hook's event to the resident process.

It imports almost nothing, since every tool call waits for it.
"""

import _signal  # type: ignore[import-not-found]
import os
import time

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.doors.hooks import DECIDING_SECONDS
from gatewright.gateway.doors.hooks.streams import Reply, read, write
from gatewright.gateway.system.resident.connection import Connection, connect, home_path, is_wanted

_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU")


def call(words: list[str]) -> int:
    """Reads one event on stdin, answers it whatever happens, and gives the exit status."""
    for name in _SIGNALS:
        _signal.signal(getattr(_signal, name), _interrupted)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)  # it may be inherited as ignored, which fails a wait
    event = b""
    try:
        if not os.isatty(0):
            event = read(0, DECIDING_SECONDS, "the event")
        status, output, errors = _reply(words, event)
    except Exception as error:
        from gatewright.gateway.doors.hooks import replies

        status, output, errors = replies.failure(words, event, error)
    write(2, errors)
    write(1, output)
    return status


def _reply(words: list[str], event: bytes) -> Reply:
    ticket = (
        f"{time.time_ns()}-{os.getpid()}"  # the same for both tries, so that the second replaces the first
    )
    if "GATEWRIGHT_SETTINGS" in os.environ:
        from gatewright.gateway.doors.hooks.supervisor import load_settings

        load_settings()
    reply = _from_resident(words, event, ticket) if event and is_wanted() else None
    if reply:
        return reply
    from gatewright.gateway.doors.hooks.supervisor import supervise

    return supervise(words, event, ticket)


def _from_resident(words: list[str], event: bytes, ticket: str) -> Reply | None:
    """None if nothing about the event has been recorded, so that this process may take it over."""
    try:
        texts = [ticket, str(os.getppid()), os.getcwd(), home_path(), "\0".join(words)]
        environment = b"\0".join(name + b"=" + value for name, value in os.environb.items())
        connection = connect()
    except OSError:
        return None
    is_committed = False
    try:
        seconds = _hand_over(connection, [*map(os.fsencode, texts), environment, event])
        deadline = time.monotonic() + seconds
        while True:
            kind, *parts = connection.receive(max(deadline - time.monotonic(), 0.001))
            if kind == b"reply":
                return int(parts[0]), parts[1], parts[2]
            is_committed = True
    except _NotTakenError:
        return None
    except TimeoutError:
        raise UsageError(f"its answer took more than {seconds:g} seconds") from None
    except OSError:
        if is_committed:
            raise UsageError("the resident process ended before it answered") from None
        return None
    finally:
        connection.close()


class _NotTakenError(GatewrightError):
    """The resident process will not act on the event."""


def _hand_over(connection: Connection, request: list[bytes]) -> float:
    """Gives the seconds to wait. The resident process acts only on a `go`, or if this process was killed."""
    try:
        [seconds] = connection.ask(b"hook", *request)
        connection.send(b"go")
    except OSError:
        try:
            connection.send(b"stop", seconds=0.01)
        finally:
            raise _NotTakenError from None
    return float(seconds)


def _interrupted(number: int, _: object) -> None:
    name = next(name for name in _SIGNALS if getattr(_signal, name) == number)
    raise UsageError(f"it was stopped by {name}")
