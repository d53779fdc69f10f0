"""One line of `doctor`'s report: a status, a detail and perhaps a fix."""

from typing import Literal, NamedTuple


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
