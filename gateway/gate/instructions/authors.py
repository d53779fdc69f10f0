"""Tells whether a file's new lines are the user's own. No file records its writer, so this seeks others."""

import shutil
from collections.abc import Collection
from typing import TYPE_CHECKING

from gatewright.gateway.gate.instructions.discovery import is_in_plugin
from gatewright.policies import places

if TYPE_CHECKING:
    from gatewright.policies import Repository


GIT_SECONDS = 8.0  # a commit may have changed many files, and a hook has 12 seconds in all


class Authors:
    """For one check. Its files share git's time bound, so that a slow repository delays a hook only once."""

    def __init__(self, suspicion: str | None, *, after_checkout: bool) -> None:
        """A change is held for the `suspicion`, unless a checkout may have brought it and a commit has it."""
        self._suspicion = suspicion
        self._after_checkout = after_checkout
        self._repositories: dict[str, Repository] = {}

    def other_than_user(self, path: str, added: Collection[str]) -> str | None:
        """Why the added lines are not the user's, as a key of `REASONS`. None if they are taken for it."""
        if self._suspicion and not self._after_checkout:
            return self._suspicion
        if is_in_plugin(path):
            return "plugin"
        wanted = {line for line in added if line.strip()}
        if not wanted:
            return None
        top = places.repository_of(path)
        if top is None or shutil.which("git") is None:
            return self._suspicion
        from gatewright.policies import NoAnswerError, Repository  # slow to import, and files seldom change

        repository = self._repositories.setdefault(top, Repository(top, GIT_SECONDS))
        try:
            # Blame reads the history, which may be long, or absent from a partial clone.
            committed = wanted.intersection(repository.committed_lines(path))
            if committed and not committed.isdisjoint(repository.lines_by_others(path)):
                return "commit"
        except NoAnswerError:
            return "unattributed"
        return None if committed == wanted else self._suspicion
