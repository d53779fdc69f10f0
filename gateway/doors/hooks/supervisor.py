"""Handles a hook's event without the resident process.

The work is done in a child. This process loads only the standard library, and so outlives a missing
package, a crash in native code, and a hang that no signal handler could interrupt.
"""

import json
import os
import select
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NoReturn

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import replies, unread
from gatewright.gateway.doors.hooks.conversation import Sessions, sessions_of
from gatewright.gateway.doors.hooks.events import Object, Stage, decode, stage_of
from gatewright.gateway.doors.hooks.options import Options, read_options
from gatewright.gateway.doors.hooks.sender import sender_of
from gatewright.gateway.doors.hooks.streams import Reply, read, write
from gatewright.gateway.system import identity, settings

SETTINGS_SECONDS = 4.0
GRACE_SECONDS = 0.25  # how long the client waits for a child's clean-up, after its answer
LINGER_SECONDS = 10  # how long that clean-up may then go on in the background


def supervise(words: Sequence[str], data: bytes, ticket: str) -> Reply:
    """Raises `UsageError`."""
    options = read_options(words, os.environ)
    if os.isatty(0):
        raise UsageError("it reads a client's event on stdin. `gatewright install` has the client run it")
    event = decode(data)
    stage = stage_of(event)
    if stage == "other":
        return replies.success({})
    home = settings.home_path()
    client = sender_of(options.client, event, os.environ)
    sessions = sessions_of(options, client, event, options.session or identity.client_session(), home)
    with unread.guarding(home, sessions.own, stage, event, ticket):
        work = partial(_handle, options, sessions, stage, event)
        return replies.success(_run_in_child(work, replies.seconds_for(stage)))


def load_settings() -> None:
    """Loads the settings file into the environment.

    A child reads it, since that takes third-party packages.
    """

    def read_file(_: ExitStack) -> Object:
        settings.load()
        return {name: value for name, value in os.environ.items() if name.startswith("GATEWRIGHT_")}

    os.environ.update(_run_in_child(read_file, SETTINGS_SECONDS))


def _handle(options: Options, sessions: Sessions, stage: Stage, event: Object, cleanup: ExitStack) -> Object:
    from gatewright.gateway.doors.hooks.door import Host, handle

    return handle(options, sessions, stage, event, Host(cleanup))


def _run_in_child(work: Callable[[ExitStack], Object], seconds: float) -> Object:
    """Runs `work` in a forked child, and returns its answer. Raises `UsageError`.

    Clean-up that `work` puts on the stack is done after it has answered.
    """
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        _child_main(work, writing, seconds)
    os.close(writing)
    try:
        reply = read(reading, seconds, "its answer", until=b"\n")
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    if select.select([reading], [], [], GRACE_SECONDS)[0]:
        os.waitpid(child, 0)  # in a container, nobody else may
    if not reply.endswith(b"\n"):
        raise UsageError("it crashed")
    if not reply.startswith(b"{"):
        raise UsageError(json.loads(reply))
    answer: Object = json.loads(reply)
    return answer


def _child_main(work: Callable[[ExitStack], Object], answers: int, seconds: float) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # one stray line would spoil the answer
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(int(seconds) + 1)  # in case the supervisor is killed first
        reply: Object | str
        with ExitStack() as cleanup:
            try:
                reply = work(cleanup)
            except Exception as error:
                reply = replies.described(error)
            write(answers, json.dumps(reply).encode() + b"\n")
            signal.signal(signal.SIGALRM, _release_pipes)
            signal.setitimer(signal.ITIMER_REAL, GRACE_SECONDS)
    finally:
        os._exit(0)


def _release_pipes(*_: object) -> None:
    """Closes the client's pipes, since the client waits for as long as any process holds them."""
    for fd in (0, 2):
        os.dup2(1, fd)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(LINGER_SECONDS)
