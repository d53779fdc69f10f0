"""Notices that another of our hooks has answered an event, so that it is judged once.

Reading the client's settings instead would trust a hook that may be switched off, or not yet loaded.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from gatewright.audit import Log
from gatewright.gateway.doors.hooks.events import Object
from gatewright.gateway.doors.hooks.options import Options

MAX_ANSWERED = 256


class Answered:
    """One empty file for each event and hook. After any failure the event is judged again."""

    def __init__(self, home: Path, log: Log, options: Options, event: Object) -> None:
        self._folder = home / "hooks" / "answered"
        # The first hook may have replaced the result. The event's timestamp tells it from a repeated call.
        lasting = {name: value for name, value in event.items() if name != "tool_result"}
        known_by = json.dumps([options.policy, options.session, lasting], sort_keys=True)
        self._prefix = f"1-{log.digest(known_by.encode())[:32]}-"
        self._own = self._prefix + options.client

    def by_another_hook(self) -> bool:
        names = self._names()
        return self._own not in names and any(name.startswith(self._prefix) for name in names)

    def record(self) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            paths = [self._folder / name for name in self._names()]
            if len(paths) >= MAX_ANSWERED:
                for path in sorted(paths, key=os.path.getmtime)[: MAX_ANSWERED // 2]:
                    path.unlink(missing_ok=True)
            (self._folder / self._own).touch(0o600)

    def _names(self) -> list[str]:
        try:
            return os.listdir(self._folder)
        except OSError:
            return []
