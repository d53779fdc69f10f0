"""One line of `doctor`'s report: a status, a detail and perhaps a fix."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gatewright.gateway.storage.state import EVERY_SESSION, TEAM_HALT


class Note(NamedTuple):
    status: Literal["ok", "info", "fault"]
    detail: str
    fix: str | None = None


def ok(detail: str) -> Note:
    return Note("ok", detail)


def info(detail: str, fix: str | None = None) -> Note:
    return Note("info", detail, fix)


def fault(detail: str, fix: str) -> Note:
    return Note("fault", detail, fix)


def halts(sessions: list[str]) -> Iterator[Note]:
    if TEAM_HALT in sessions:
        yield fault("the team has halted this laptop, so every call is refused", "Ask your lead to lift it.")
    elif EVERY_SESSION in sessions:
        yield fault("every session is halted, so every call is refused", "gatewright session resume --all")
    elif sessions:
        yield info(f"halted sessions: {len(sessions)}", "`gatewright session list` shows them.")
