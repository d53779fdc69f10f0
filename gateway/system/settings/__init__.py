"""Reads the gateway's settings from the environment, and finds its home folder.

Start at `load`. It copies the settings `file` into the environment, so that helper processes inherit it.
`classifier` builds the scanner that the settings name.
"""

import os
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.system.resident import connection

_SECRETS = (
    *("GATEWRIGHT_DATABASE_URL", "GATEWRIGHT_KEY_FILE", "GATEWRIGHT_APPROVAL_WEBHOOK"),
    *("GATEWRIGHT_CHECKPOINT_", "GATEWRIGHT_SETTINGS", "GATEWRIGHT_SERVE_", "GATEWRIGHT_PROXY_PASSWORD"),
)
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

_origins: dict[str, str] = {}


def load() -> None:
    """Take from the file that GATEWRIGHT_SETTINGS names what no variable gives. Raises `UsageError`."""
    named = os.environ.get("GATEWRIGHT_SETTINGS", "").strip()
    if named:
        from gatewright.gateway.system.settings.file import read_file

        path = Path(os.path.expanduser(named))
        if not path.is_absolute():
            raise UsageError("GATEWRIGHT_SETTINGS must be a file's full path: gateways start in any folder")
        # A value and the file that holds it are one setting, so a variable for either beats both.
        given = {name.removesuffix("_FILE") for name, value in os.environ.items() if value.strip()}
        for variable, value, place in read_file(path):
            if variable.removesuffix("_FILE") not in given:
                os.environ[variable] = os.fsdecode(value.encode(errors="surrogateescape"))  # in any locale
                _origins[variable] = place


def origin(name: str) -> str:
    """Says where a setting came from: a variable, or the settings file."""
    return _origins.get(name, name)


def inheritable() -> dict[str, str]:
    """The environment without the gateway's own secrets, for a program that is not the gateway's."""
    exports = switch("GATEWRIGHT_TELEMETRY", default=True)
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_SECRETS) and not (exports and _opens_collector(name, value))
        if not (name == "GATEWRIGHT_CLASSIFIER" and "@" in value)
    }


def _opens_collector(name: str, value: str) -> bool:
    is_credential = name.endswith(("_HEADERS", "_CLIENT_KEY", "_CLIENT_CERTIFICATE")) or "@" in value
    return is_credential and name.startswith("OTEL_EXPORTER_OTLP_")


def home_path() -> Path:
    return Path(connection.home_path())


def make_home() -> Path:
    home = home_path()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot make {home}: {error.strerror}. Set GATEWRIGHT_HOME to a folder of yours."
        ) from None
    return home


def log_format() -> str:
    chosen = os.environ.get(name := "GATEWRIGHT_LOG_FORMAT", "").strip().lower() or "text"
    if chosen not in ("text", "json"):
        raise UsageError(f"{origin(name)} must be text or json, not {chosen!r}")
    return chosen


def max_frame_bytes() -> int:
    return number("GATEWRIGHT_MAX_FRAME_BYTES", 64 << 20)


def max_frame_depth() -> int:
    return number("GATEWRIGHT_MAX_FRAME_DEPTH", 200)


def switch(name: str, *, default: bool = False) -> bool:
    value = os.environ.get(name, "").strip() or str(default)
    if value.lower() not in _SWITCH:
        raise UsageError(f"{origin(name)} must be 1 or 0, not {value!r}")
    return _SWITCH[value.lower()]


def number(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) == 0:
        raise UsageError(f"{origin(name)} must be a whole number above zero, not {value!r}")
    return int(value)
