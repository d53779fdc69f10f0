"""Remembers what one event says of a conversation, for later events that leave it out."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

MAX_NOTES = 512


class Notes:
    """One text for each conversation. The oldest make room."""

    def __init__(self, home: Path, subject: str) -> None:
        self._folder = home / "hooks" / subject

    def remember(self, conversation: object, text: str) -> None:
        for folder in (self._folder.parents[1], self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # another hook is clearing them too
            oldest_first = sorted(self._folder.iterdir(), key=lambda each: each.lstat().st_mtime)
            for old in oldest_first[:-MAX_NOTES]:
                old.unlink()
        file = self._file(conversation)
        draft = file.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_bytes(os.fsencode(text))
        draft.replace(file)

    def recall(self, conversation: object) -> str | None:
        try:
            return os.fsdecode(self._file(conversation).read_bytes())
        except FileNotFoundError:
            return None

    def _file(self, conversation: object) -> Path:
        name = sha256(ascii(conversation).encode()).hexdigest()[:32]
        return self._folder / f"1-{name}"
