"""Ways around three imports, each of which would take about a tenth of a hook's time."""

import os
import sys
from contextlib import suppress

from gateway import identity

_DATA_FOLDERS = {"linux": "~/.local/share", "darwin": "~/Library/Application Support"}
_CUT_AT = 15  # the kernel keeps no more of a name, and psutil then looks for the rest


def client_session() -> str:
    """What `identity.client_session` gives, without psutil."""
    pid = os.getppid()
    with suppress(OSError, ValueError, IndexError):
        while sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb") as file:
                head, _, tail = file.read().rpartition(b")")
            if len(spelt := head.partition(b"(")[2]) >= _CUT_AT:
                break
            name, fields = os.fsdecode(spelt), tail.split()
            if not identity._GO_BETWEENS.fullmatch(name) or int(fields[1]) <= 1:
                started = int(fields[19]) / os.sysconf("SC_CLK_TCK")
                return f"{identity._plain(name) or 'client'}-{pid}-{round(started * 100):x}"
            pid = int(fields[1])
    return identity.client_session()


def name_home() -> None:
    """Where nothing moves it, tell `settings` the folder that it would ask platformdirs for."""
    if sys.platform in _DATA_FOLDERS and not os.environ.keys() & {"XDG_DATA_HOME", "ANDROID_DATA"}:
        os.environ.setdefault("GATEWRIGHT_HOME", f"{_DATA_FOLDERS[sys.platform]}/gatewright")


def import_msgspec() -> None:
    """Without `typing_extensions`, which is optional to it."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        with suppress(ImportError):
            import msgspec  # noqa: F401
        del sys.modules["typing_extensions"]
