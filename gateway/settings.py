"""Where the gateway keeps its state, and the settings that it reads from the environment."""

import os
from pathlib import Path

from gateway.errors import UsageError

_SWITCH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


def home_path() -> Path:
    if named := os.environ.get("GATEWRIGHT_HOME"):
        return Path(named).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("gatewright", appauthor=False)


def make_home() -> Path:
    home = home_path()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot make {home}: {error.strerror}. Set GATEWRIGHT_HOME to a folder of yours."
        ) from None
    return home


def switch(name: str) -> bool:
    value = os.environ.get(name, "").strip() or "0"
    if value.lower() not in _SWITCH:
        raise UsageError(f"{name} must be 1 or 0, not {value!r}")
    return _SWITCH[value.lower()]


def number(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) == 0:
        raise UsageError(f"{name} must be a whole number above zero, not {value!r}")
    return int(value)
