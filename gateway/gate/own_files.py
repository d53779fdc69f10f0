"""Remembers the files that a session made itself. Removing one of those loses nobody's work."""

import os
from pathlib import PurePosixPath

from msgspec.structs import replace

from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.words import Keys
from gatewright.gateway.storage.state.passages import PassageStore, Remembered
from gatewright.policies import Action, Loss

MAX_PATHS = 256  # of one call


class OwnFiles:
    """Its methods raise `StateError` or `LogError`."""

    def __init__(self, store: PassageStore, state: SessionState, keys: Keys) -> None:
        self._store = store
        self._state = state
        self._keys = keys

    def note(self, action: Action) -> None:
        """Call it before the call runs, while what it will make is still missing."""
        writes = [effect for effect in action.effects if effect.kind == "write" and not effect.guessed]
        written = [effect.path for effect in writes[:MAX_PATHS] if effect.path]
        if not written:
            return
        terms = {f"wrote:{path}" for path in written}
        terms.update(f"made:{path}" for path in written if not os.path.lexists(path))
        # A folder into which something was moved is no longer only the session's.
        terms.update(f"holds:{each}" for end in action.moves for each in (end, *PurePosixPath(end).parents))
        keys = self._keys.joined(terms)
        self._store.add(self._state.names, [Remembered(self._keys.id_of(keys), "files", "", "", keys)])

    def spare(self, action: Action) -> Action:
        """The action without the losses that are only of the session's own files."""
        if not any(loss.paths for loss in action.losses):
            return action
        known = {key for row in self._store.recall(self._state.names, ["files"]) for key in row.keys.split()}
        losses = tuple(loss for loss in action.losses if not self._is_own(loss, known))
        if losses:
            return replace(action, losses=losses)
        return replace(action, losses=(), flags=action.flags - {"destructive"})

    def _is_own(self, loss: Loss, known: set[str]) -> bool:
        """Overwriting a file that the session has been editing is one more edit."""

        def has(kind: str, path: object) -> bool:
            return self._keys.of(f"{kind}:{path}") in known

        def is_made(path: str) -> bool:
            return any(
                has("made", each) and not has("holds", each) for each in (path, *PurePosixPath(path).parents)
            )

        return bool(loss.paths) and all(
            is_made(p) or (loss.is_overwrite and has("wrote", p)) for p in loss.paths
        )
