"""Checks of the set-up. None of them makes or changes anything. A new one is a function and a line here."""

from collections.abc import Callable, Iterable, Iterator

from gatewright.errors import UsageError
from gatewright.gateway.install.doctor import (
    clients,
    installation,
    receipts,
    sandboxes,
    settings,
    state,
    team,
)
from gatewright.gateway.install.doctor.note import Note, fault

CHECKS: dict[str, Callable[[], Iterable[Note]]] = {
    "home": installation.home,
    "settings": settings.settings,
    "policy": installation.policy,
    "keys": receipts.keys,
    "log": receipts.log,
    "state": state.state,
    "team": team.team,
    "detector": installation.detector,
    "resident": installation.resident,
    "sandbox": sandboxes.back_ends,
    "hooks": clients.hook_entries,
    "servers": clients.servers,
}


def examine() -> Iterator[tuple[str, Note]]:
    for name, check in CHECKS.items():
        try:
            yield from ((name, note) for note in check())
        except (OSError, UsageError) as error:  # one check that cannot run must not hide the others
            yield name, fault(f"cannot be checked: {error}", "Correct that, and run this again.")
