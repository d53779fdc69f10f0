"""Dismisses false alarms, from whichever page quotes them."""

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked
from gatewright.gateway.gate import interventions
from gatewright.gateway.storage.state import Store


def dismiss(store: Store, asked: Asked) -> str:
    ids = asked.get("ids", "").split()
    if not ids:
        raise UsageError("`ids` names the passages to dismiss.")
    return interventions.dismiss(store, ids, "console")
