"""What a template asks the state about the receipts that it shows. A broken state has no answers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gatewright.gateway.gate.taint.memory import FINDINGS
from gatewright.gateway.storage.state import SessionRecord, StateError, Store
from gatewright.gateway.storage.state.passages import Remembered

MAX_PASSAGES = 20


class ShownPassage(NamedTuple):
    id: str
    remembered: Remembered | None  # None once it is dismissed or forgotten
    is_dismissed: bool


class StateLookups:
    def __init__(self, store: Store) -> None:
        self._store = store

    def session(self, name: str) -> SessionRecord | None:
        with suppress(StateError):  # the frame says why
            return next(iter(self._store.sessions(name)), None)
        return None

    def passages(self, ids: Sequence[str], session: str) -> list[ShownPassage]:
        """Each as that session remembers it, or else as any other does."""
        wanted = [id for id in dict.fromkeys(ids) if id.isprintable()][:MAX_PASSAGES]
        found = []
        with suppress(StateError):
            dismissed = self._store.passages.dismissed(wanted)
            for id in wanted:
                holders = dict(self._store.passages.find(id))
                remembered = holders.get(session) or next(iter(holders.values()), None)
                found.append(ShownPassage(id, remembered, id in dismissed))
        return found

    def passages_of_session(self, name: str, ids: Sequence[str]) -> list[ShownPassage]:
        """Those of `ids`, and then its other flagged ones, the newest first. Only those that still count."""
        with suppress(StateError):
            flagged = [each.passage_id for each in reversed(self._store.passages.recall([name], FINDINGS))]
            dismissed = self._store.passages.dismissed([id for id in ids if id.isprintable()])
            counting = [id for id in [*ids, *flagged] if id not in dismissed]
            return [each for each in self.passages(counting, name) if each.remembered]
        return []
