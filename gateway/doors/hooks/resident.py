"""Takes hooks' events in the resident process, each with its own caller's folder, environment and policy.

Those belong to the whole process, so events take turns. A slow scan gives up its turn while it runs.
"""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from gatewright.gateway.doors.hooks import SCANNING_SECONDS, replies, unread
from gatewright.gateway.doors.hooks.conversation import sessions_of
from gatewright.gateway.doors.hooks.door import Host, handle
from gatewright.gateway.doors.hooks.events import Stage, decode, stage_of
from gatewright.gateway.doors.hooks.options import read_options
from gatewright.gateway.doors.hooks.sender import sender_of
from gatewright.gateway.doors.hooks.streams import Reply
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.secrets.local import in_environment
from gatewright.gateway.system import identity, settings
from gatewright.gateway.system.resident.connection import Connection

SLOW_TURN_SECONDS = 1.0  # behind a turn that has taken this long, callers do their own work
MAX_QUEUE_SECONDS = 3.0
POLICY_SECONDS = 60.0  # after which the links in a policy's paths are resolved again
MAX_POLICIES = 16

_OWN = (os.environ, sys.stderr)


class _LeftToCallerError(BaseException):
    """The event is not handled here. This passes every handler that would turn it into a refusal."""


class Hooks:
    """What events share. Only the one whose turn it is may use the policies."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.turn_began = 0.0
        self._policies: dict[bytes, tuple[float, LivePolicy]] = {}

    def answer(self, connection: Connection, request: list[bytes]) -> None:
        try:
            _Event(self, connection, request).answer()
        except _LeftToCallerError:
            return

    def policy(self, reference: str | None, folders: tuple[str, ...], setting: bytes) -> LivePolicy:
        """`setting` stands for the caller's folder and environment, on which a policy's paths depend."""
        key = sha256(ascii((reference, folders)).encode() + setting).digest()
        loaded, policy = self._policies.pop(key, (0.0, None))
        if policy is None or time.monotonic() - loaded > POLICY_SECONDS or not policy.is_as_loaded():
            loaded = time.monotonic()
            policy = LivePolicy(reference, settings.make_home(), folders)
        self._policies[key] = (loaded, policy)
        if len(self._policies) > MAX_POLICIES:
            del self._policies[next(iter(self._policies))]
        return policy


class _Event(Host):
    def __init__(self, hooks: Hooks, connection: Connection, request: list[bytes]) -> None:
        super().__init__(ExitStack())
        *texts, environment, self._data = request
        self._ticket, self._parent, self._folder, home, words = map(os.fsdecode, texts)
        self._home = Path(home)
        self._words = words.split("\0")
        variables = (os.fsdecode(entry).partition("=") for entry in environment.split(b"\0"))
        self._environment = {name: value for name, _, value in variables} | {"GATEWRIGHT_HOME": home}
        self._setting = os.fsencode(self._folder) + environment
        self._hooks = hooks
        self._connection = connection
        self._errors = io.StringIO()
        self._has_caller = True
        self._stage: Stage = "before"
        self._folder_descriptor = -1

    def answer(self) -> None:
        """An event that cannot be read is left to its caller, which says why."""
        options = read_options(self._words, self._environment)
        event = decode(self._data)
        self._stage = stage = stage_of(event)
        process = options.session or identity.client_session(int(self._parent))
        client = sender_of(options.client, event, self._environment)
        sessions = sessions_of(options, client, event, process, self._home)
        if not self._is_handed_over(replies.seconds_for(stage)) or not (self._has_caller or stage == "after"):
            return
        if stage == "other":
            self._reply(replies.success({}))
            return
        with ExitStack() as turn:
            # The folder may be deleted while a scan runs.
            self._folder_descriptor = os.open(self._folder, os.O_RDONLY)
            turn.callback(os.close, self._folder_descriptor)
            try:
                with unread.guarding(self._home, sessions.own, stage, event, self._ticket):
                    turn.enter_context(self._turn())
                    turn.enter_context(self.afterwards)
                    reply = replies.success(handle(options, sessions, stage, event, self))
            except Exception as error:
                reply = replies.failure(self._words, self._data, error)
            self._reply(reply)

    def policy(self, reference: str | None, folders: tuple[str, ...]) -> LivePolicy:
        return self._hooks.policy(reference, folders, self._setting)

    def commit(self) -> None:
        """A hook that has gone has refused its call, which must then spend no limit or approval."""
        try:
            self._connection.send(b"committed", seconds=SLOW_TURN_SECONDS)
        except OSError:
            if self._stage == "before":
                raise _LeftToCallerError from None

    @contextmanager
    def aside(self) -> Iterator[None]:
        self._leave()
        try:
            yield
        finally:
            self._hooks.lock.acquire()
            self._enter()

    def _is_handed_over(self, seconds: float) -> bool:
        """If the caller was killed, the model sees its result all the same, so that must still be read."""
        self._tell(str(seconds).encode())
        try:
            return self._connection.receive(seconds) == [b"go"]
        except ConnectionError:
            self._has_caller = False
            return True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        deadline = time.monotonic() + MAX_QUEUE_SECONDS
        while not self._hooks.lock.acquire(timeout=SLOW_TURN_SECONDS / 10):
            now = time.monotonic()
            if self._has_caller and (now > deadline or now - self._hooks.turn_began > SLOW_TURN_SECONDS):
                raise _LeftToCallerError
        try:
            self._enter()
            yield
        finally:
            self._leave()

    def _enter(self) -> None:
        """A plain mapping stands for the environment, since other threads may be reading the real one."""
        self._hooks.turn_began = time.monotonic()
        signal.alarm(int(SCANNING_SECONDS))  # a turn that hangs ends the process
        vars(os)["environ"] = self._environment
        vars(sys).update(stderr=self._errors, __stderr__=self._errors)
        in_environment.cache_clear()
        os.fchdir(self._folder_descriptor)

    def _leave(self) -> None:
        environment, stderr = _OWN
        os.chdir("/")
        vars(os)["environ"] = environment
        vars(sys).update(stderr=stderr, __stderr__=stderr)
        in_environment.cache_clear()
        signal.alarm(0)
        self._hooks.lock.release()

    def _reply(self, reply: Reply) -> None:
        status, output, errors = reply
        warnings = self._errors.getvalue().encode(errors="replace")
        self._tell(b"reply", str(status).encode(), output, warnings + errors)

    def _tell(self, *parts: bytes) -> None:
        with suppress(OSError):  # a caller that has gone changes nothing about what is recorded
            self._connection.send(*parts, seconds=SLOW_TURN_SECONDS)
