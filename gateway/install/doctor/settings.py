"""Reads the settings as a gateway does at its start, where a bad one refuses every call."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from gatewright.errors import UsageError
from gatewright.gateway.gate.webhook import Webhook
from gatewright.gateway.install.doctor.note import Note, fault, ok
from gatewright.gateway.storage.checkpoints import VARIABLE, destinations
from gatewright.gateway.storage.fleet.key_file import configured_keys
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system.settings import home_path, max_frame_bytes, max_frame_depth, number, switch


def _key_file() -> None:
    keys = configured_keys()
    own = home_path() / "keys" / "digest.key"
    if keys and not configured_url() and own.exists() and own.read_bytes() != keys.digesting:
        raise UsageError(f"{home_path()} was used with another digest key than GATEWRIGHT_KEY_FILE gives")


def _checkpoint_destination() -> None:
    if os.environ.get(VARIABLE, "").strip():
        destinations.configured()


_READERS: list[Callable[[], object]] = [
    partial(number, "GATEWRIGHT_SEGMENT_BYTES", 1),
    partial(switch, "GATEWRIGHT_FSYNC"),
    partial(switch, "GATEWRIGHT_UNDO"),
    max_frame_bytes,
    max_frame_depth,
    _key_file,
    Webhook.configured,
    _checkpoint_destination,
]


def settings() -> Iterator[Note]:
    faults = []
    for read in _READERS:
        try:
            read()
        except UsageError as error:
            faults.append(fault(str(error), "Correct or unset it. Until then, no gateway starts."))
    yield from faults or [ok("those of the log and the gate are valid")]
