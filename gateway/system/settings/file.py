"""The names of all settings, and the YAML file that may give them in place of variables."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.policies import PACKS, Node, PolicyError, Sources, did_you_mean, parse_yaml

GENERAL = (
    *("home", "session", "replica", "database_url", "database_url_file", "key_file"),
    *("classifier", "classifier_label", "approval_webhook", "max_frame_bytes", "max_frame_depth"),
    *("fsync", "segment_bytes", "checkpoint_to", "checkpoint_seconds", "checkpoint_token_file"),
    *("log_format", "telemetry", "undo", "resident", "proxy_password"),
)
SERVE = (
    *("config", "listen", "policy", "ask_timeout", "idle_timeout", "drain_timeout", "max_sessions"),
    *("max_sessions_per_principal", "no_auth", "public_url", "allow_host", "allow_origin", "jwt_issuer"),
    *("jwt_audience", "jwt_keys", "rate", "tls_cert", "tls_key"),
)
LIKENESS = 0.88
"""Catches a slip of a letter or two, and not the `GATEWRIGHT_DATABASE_PORT` that Kubernetes may add."""

_LISTS = ("allow_host", "allow_origin")
_PATHS = (
    *("home", "database_url_file", "key_file", "checkpoint_to", "checkpoint_token_file"),
    *("config", "policy", "jwt_keys", "tls_cert", "tls_key"),
)
_URL = re.compile(r"[A-Za-z][\w+.-]*://")
_VARIABLE = re.compile(r"\$\{\w+\}|(?:^|[/:])\$[A-Z_][A-Z\d_]*(?:$|[/:@])")
_KEY = re.compile(r"[\w-]{1,64}")


class Entry(NamedTuple):
    variable: str
    value: str
    origin: str  # what an error calls it


def read_file(path: Path) -> list[Entry]:
    """Parses the settings file.

    Raises `UsageError`, which names the file and the line, and never shows a value.
    """
    try:
        (root := parse_yaml(Sources().text(path), path)).check_version("settings")
        fields = _fields(root, ("version", "serve", *GENERAL))
        fields.pop("version", None)
        serve = _fields(fields.pop("serve"), SERVE) if "serve" in fields else {}
        return [*_entries("GATEWRIGHT_", fields), *_entries("GATEWRIGHT_SERVE_", serve)]
    except PolicyError as error:
        raise UsageError(str(error)) from None


def check_spelling(environ: Mapping[str, str]) -> None:
    """Checks for misspelt settings.

    A replica whose database is misspelt would otherwise run alone, and say nothing.
    """
    import difflib

    known = [key.upper() for key in ("settings", *GENERAL, *(f"serve_{key}" for key in SERVE))]
    for name in environ:
        if name.startswith("GATEWRIGHT_") and (word := name.removeprefix("GATEWRIGHT_")) not in known:
            close = difflib.get_close_matches(word.upper(), known, 1, LIKENESS)
            meant = [f"SERVE_{word}"] if f"SERVE_{word}" in known else close
            if meant:
                raise UsageError(f"{name} is not a setting. Did you mean GATEWRIGHT_{meant[0]}?")


def _key(word: str) -> str:
    return word.lower().replace("-", "_").removeprefix("gatewright_")


def _fields(table: Node, keys: tuple[str, ...]) -> dict[str, Node]:
    if not (table.is_blank() or isinstance(table.value, dict)):
        raise table.error("settings are YAML: one `name: value` a line, with a space after the colon")
    found: dict[str, Node] = {}
    for word, node in table.mapping("the settings").items():
        where = f"{node.path}:{node.key_line}"
        if not _KEY.fullmatch(word):  # it may have run into a password
            raise UsageError(f"{where}: this is not a setting's name. Write `name: value`.")
        key = _key(word)
        if key not in keys:
            raise UsageError(f"{where}: unknown setting {word!r}. {_advice(key, keys)}")
        if found.setdefault(key, node) is not node:
            raise UsageError(f"{where}: {key} is given twice. Keep one.")
    return found


def _advice(key: str, keys: tuple[str, ...]) -> str:
    if key.removeprefix("serve_") in SERVE:
        return f"Write it as `{key.removeprefix('serve_')}`, indented under `serve:`."
    return "It does not belong under `serve:`." if key in GENERAL else did_you_mean(key, keys)


def _entries(prefix: str, fields: Mapping[str, Node]) -> Iterator[Entry]:
    for key, node in fields.items():
        if node.is_blank() or node.value == "" or (node.plain and node.value == "~"):
            continue
        value = ",".join(item.text(key).strip() for item in (node.items() if key in _LISTS else [node]))
        if not value.isprintable():
            raise node.error(f"{key} holds a line break or a control character. Remove it.")
        if _VARIABLE.search(value):
            raise node.error(f"variables are not filled in here. Set {prefix}{key.upper()} instead.")
        if _is_path(key, value):
            value = os.path.normpath(node.path.parent / os.path.expanduser(value))
        yield Entry(prefix + key.upper(), value, f"{node.where}: {key}")


def _is_path(key: str, value: str) -> bool:
    if key == "classifier":  # otherwise it may be a model's name
        return value.startswith((".", "~"))
    return key in _PATHS and not _URL.match(value) and not (key == "policy" and value.lower() in PACKS)
