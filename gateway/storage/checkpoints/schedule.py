"""Sending checkpoints for as long as a door is open, and once more when it closes."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from gatewright import audit
from gatewright.gateway.storage.checkpoints import VARIABLE, destinations
from gatewright.gateway.storage.checkpoints.sending import Progress
from gatewright.gateway.system import diagnostics, settings

EXIT_SECONDS = 3.0
MAX_ATTEMPT_SECONDS = 600.0  # for one attempt, which may be the first to hash a long log
_MAX_PAUSE_SECONDS = 5.0


class Schedule:
    """Sends checkpoints at intervals.

    Raises `UsageError` if the settings are bad. No later failure does more than warn.

    A thread only looks whether a checkpoint is due. The work is done by `audit checkpoint --to` in a process
    of its own, where hashing takes no turns from calls and a dead disk holds up no exit.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._progress = Progress(home, destinations.configured())
        self._seconds = settings.number("GATEWRIGHT_CHECKPOINT_SECONDS", 60)
        self._environment = os.environ | {"GATEWRIGHT_HOME": str(home), "GATEWRIGHT_LOG_FORMAT": "text"}
        self._closing = threading.Event()
        threading.Thread(target=self._watch, name="checkpoints", daemon=True).start()

    def close(self) -> None:
        """Stops, and sends a last checkpoint. Call it once the last receipt is written."""
        self._closing.set()
        self._attempt(at_exit=True)

    def _watch(self) -> None:
        while not self._closing.wait(min(self._seconds / 4, _MAX_PAUSE_SECONDS)):
            self._attempt(at_exit=False)

    def _attempt(self, *, at_exit: bool) -> None:
        try:
            if self._has_news() and (at_exit or self._progress.claim(self._seconds)):
                cause = self._send(at_exit)
            else:
                cause = None
        except OSError as error:
            cause = f"{error.filename or 'the sender'}: {error.strerror}"
        if cause:
            diagnostics.warn("the latest checkpoint has not been sent", cause=cause, setting=VARIABLE)

    def _has_news(self) -> bool:
        with suppress(audit.LogError):  # the sender says what is wrong
            return audit.log_size(self._home) != self._progress.delivered_size()
        return True

    def _send(self, at_exit: bool) -> str | None:
        """Sends one checkpoint from a child process. Returns what went wrong, or None."""
        sender = subprocess.Popen(
            [sys.executable, "-P", "-m", "gatewright", "audit", "checkpoint", "--to"],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,  # a client that ends the gateway's group must not end this
        )
        try:
            _, said = sender.communicate(timeout=EXIT_SECONDS if at_exit else MAX_ATTEMPT_SECONDS)
        except subprocess.TimeoutExpired:
            threading.Thread(target=sender.communicate, daemon=True).start()  # reaps it, if we live so long
            if at_exit:
                return "it is slow, and goes on in the background"
            sender.kill()
            return f"it took over {MAX_ATTEMPT_SECONDS:g} seconds"
        if sender.returncode == 0:
            return None
        last = said.decode(errors="replace").strip().rpartition("\n")[2]
        return last.removeprefix("gatewright: ") or f"the sender ended with status {sender.returncode}"
