"""Tells whether a file's new lines are the user's own. No file records its writer, so this seeks others."""

import shutil
from collections.abc import Collection

from gatewright.detectors import mask
from gatewright.gateway.gate.instructions.discovery import is_in_plugin
from gatewright.policies import places


def other_author(path: str, pinned_lines: Collection[str]) -> str | None:
    """Why the change is not the user's, as a key of `REASONS`. None if it is taken for theirs."""
    if is_in_plugin(path):
        return "plugin"
    top = places.repository_of(path)
    if top is None or shutil.which("git") is None:
        return None
    from gatewright.policies import NoAnswerError, Repository  # slow to import, and files seldom change

    try:
        lines = Repository(top).lines_by_others(path)
    except NoAnswerError:
        return "unattributed"
    if any(line.strip() and line not in pinned_lines and mask(line) not in pinned_lines for line in lines):
        return "commit"
    return None
