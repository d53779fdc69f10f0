"""Recognises the files that macOS, Windows and file servers leave in any folder that they visit."""

_NAMES = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"})


def is_litter(name: str) -> bool:
    """Hidden names cover `.DS_Store` and `._NAME`. WSL makes a file of each NTFS stream."""
    return (
        name.startswith(".") or name.lower() in _NAMES or name.endswith((":Zone.Identifier", ":encryptable"))
    )
