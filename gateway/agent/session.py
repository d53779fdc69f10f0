"""The one session of a run. Its name is chosen outside, so no event can leave it for a clean one."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.doors.hooks.conversation import CONTINUING, place_of, sessions_of
from gatewright.gateway.doors.hooks.events import decode
from gatewright.gateway.doors.hooks.notes import Notes
from gatewright.gateway.doors.hooks.options import Options
from gatewright.gateway.gate import cause_of
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.conversations import Conversation
from gatewright.gateway.system import identity, settings
from gatewright.policies import Session


class RunSession:
    def __init__(self, program: str, client: str) -> None:
        self.name = f"agent-{program}-{os.urandom(4).hex()}"
        self._client = client
        self._runs = Notes(settings.make_home(), "runs")  # for each conversation, the last run to have it
        self._lock = threading.Lock()

    def begin(self, policy: str | None, cwd: Path, arguments: Sequence[str]) -> None:
        """The command line is the one prompt that is certainly the user's. Raises `UsageError`."""
        try:
            with Gates(policy, long_lived=False) as gates:
                gate = gates.open(self.name, self._client, Session(identity.principal()))
                place = place_of(gates.log, [self._client, str(cwd), None])
                gate.join(Conversation(self.name, f"{self.name}-client", place, False, False))
                gate.vouch(" ".join(word for word in arguments if not word.startswith("-")))
        except (LogError, StateError) as error:
            raise UsageError(cause_of(error)) from None

    def hear(self, data: bytes) -> None:
        """A conversation that is resumed brings along what it has read. Raises `UsageError`."""
        event = {}
        with suppress(UsageError):  # the hook says what is wrong with it
            event = decode(data)
        options = Options(self._client, None, None)
        conversation = sessions_of(options, self._client, event, self.name, settings.home_path()).own
        with self._lock:
            last_run = self._runs.recall(conversation)
            if self.name in (last_run, conversation):
                return
            with storage.store_for_command() as store:
                origins = [conversation, *filter(None, [last_run])]
                if last_run is None and event.get("source") in CONTINUING:
                    origins += store.conversations.latest_beside(self.name)
                store.conversations.inherit(self.name, origins)
            self._runs.remember(conversation, self.name)
