"""What a confined program may touch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

BackendName = Literal["auto", "bubblewrap", "container", "seatbelt", "wasi"]


class Limits(Struct, frozen=True):
    memory: int | None = None  # bytes
    processes: int | None = None
    call_timeout: float | None = None  # seconds; the gateway keeps this one, since only it sees calls


class Profile(Struct, frozen=True):
    """What a confined program may use. Paths are absolute, and whatever is left out is unavailable."""

    backend: BackendName = "auto"
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    stage: tuple[Path, ...] = ()  # folders whose changes wait for a person
    network: tuple[str, ...] = ()  # host or host:port
    env: tuple[str, ...] = ()  # the variables to pass on
    secrets: Mapping[str, tuple[str, ...]] = {}  # each variable, and the hosts that may get its value
    limits: Limits = Limits()
    image: str | None = None  # for a container
