"""A server that the gateway stands in front of: a program to start, or an address."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct


class Program(Struct, frozen=True):
    command: tuple[str, ...]
    env: Mapping[str, str] = {}  # on top of the gateway's own
    cwd: str | None = None
    sandbox: Path | None = None  # the profile that confines it


class Remote(Struct, frozen=True):
    url: str
    headers: Mapping[str, str] = {}
    transport: Literal["auto", "http", "sse"] = "auto"
    share_login: bool = False  # every caller of `serve` acts as the account that the user logged in with


Server = Program | Remote
