"""How a laptop's last round went, for the next round and for `team status`."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from gatewright.audit import publish
from gatewright.gateway.team.waking import enrolment_file


class Outcome(msgspec.Struct, kw_only=True):
    v: Literal[1] = 1
    heard: float | None = None  # when the server last answered, in seconds since 1970
    halted: bool = False
    revoked: bool = False
    has_more: bool = False  # receipts to upload, for which there was no time
    is_asking: bool = False  # the server has questions of this laptop's, for approvers
    problem: str = ""


def read(home: Path) -> Outcome:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(_path(home).read_bytes(), type=Outcome)
    return Outcome()


def write(home: Path, outcome: Outcome) -> None:
    with suppress(OSError):  # a full disk must not end the rounds, which bring halts
        publish(_path(home), msgspec.json.encode(outcome))


def _path(home: Path) -> Path:
    return enrolment_file(home).with_name("outcome.json")
