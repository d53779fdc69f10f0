"""Speeds up a hook's start by avoiding two imports, each of which would take about a tenth of its time."""

import os
import sys
from contextlib import suppress

_DATA_FOLDERS = {"linux": "~/.local/share", "darwin": "~/Library/Application Support"}


def set_default_home() -> None:
    """Sets GATEWRIGHT_HOME to the platform's default, so that `settings` need not import platformdirs."""
    if sys.platform in _DATA_FOLDERS and not os.environ.keys() & {"XDG_DATA_HOME", "ANDROID_DATA"}:
        os.environ.setdefault("GATEWRIGHT_HOME", f"{_DATA_FOLDERS[sys.platform]}/gatewright")


def import_msgspec() -> None:
    """Imports msgspec without `typing_extensions`, which is optional to it."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        with suppress(ImportError):
            import msgspec  # noqa: F401
        del sys.modules["typing_extensions"]
