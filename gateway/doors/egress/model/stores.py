"""Reads and writes the JSON in which a client keeps its login. Raises `LoginError`."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from gatewright.audit import publish
from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.model.apis import Store

KEYCHAIN_SECONDS = 120  # a person may have to unlock it
MAX_KEYCHAIN_LINE = 4000  # `security -i` cuts a longer command short
_NO_SUCH_ITEM = 44


class LoginError(UsageError):
    """The user's credential cannot be had. The message holds no part of it."""


def read_text(store: Store) -> str:
    """Empty if there is no such file or item."""
    if store.keychain_account is not None:
        return _security("find-generic-password", "-a", store.keychain_account, "-s", store.place, "-w")
    try:
        return Path(store.place).read_text("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise LoginError(f"cannot read {store.place}: {error.strerror}") from None


def read(store: Store) -> dict[str, Any]:
    try:
        document = json.loads(read_text(store).strip() or "{}")
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise LoginError(f"the login in {store.place} is damaged. Log in again.")
    return document


def require_writable(store: Store) -> None:
    if store.keychain_account is None and not os.access(Path(store.place).resolve().parent, os.W_OK):
        raise LoginError(f"the login has expired, and a new one could not be saved in {store.place}")


def write(store: Store, document: dict[str, Any]) -> None:
    content = json.dumps(document, separators=(",", ":")).encode()
    if store.keychain_account is None:
        try:
            publish(Path(store.place).resolve(), content)
        except OSError as error:
            raise LoginError(f"cannot write {store.place}: {error.strerror}") from None
        return
    words = ["add-generic-password", "-U", "-a", store.keychain_account, "-s", store.place]
    words += ["-X", content.hex()]
    line = " ".join(map(json.dumps, words))
    if len(line) > MAX_KEYCHAIN_LINE:
        _security(*words)
    else:
        _security("-i", typed=f"{line}\n")  # which keeps it out of the list of processes


def _security(*arguments: str, typed: str = "") -> str:
    try:
        done = subprocess.run(
            ["security", *arguments], input=typed, capture_output=True, text=True, timeout=KEYCHAIN_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        raise LoginError("the keychain did not answer") from None
    if done.returncode not in (0, _NO_SUCH_ITEM):
        raise LoginError("the keychain refused access to the login. Unlock it: security unlock-keychain")
    return done.stdout.strip()
