"""The kill switch."""

import hashlib
import json

from gatewright.errors import UsageError
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.gate import interventions
from gatewright.gateway.storage.state import Store


def halts(store: Store, _: Asked) -> Values:
    return {"shown": _digest(store)}


def halt(store: Store, asked: Asked) -> str:
    try:
        return interventions.halt(store, asked.get("name"))
    except interventions.Unrecorded as error:
        raise UsageError(f"{error.done} But the halt has no receipt: {error}") from None


def resume(store: Store, asked: Asked) -> str:
    if "name" not in asked and asked.get("shown") != _digest(store):
        raise UsageError("nothing was resumed: the halts are no longer those that were shown.")
    return interventions.resume(store, asked.get("name"))


def _digest(store: Store) -> str:
    return hashlib.sha256(json.dumps(store.halts()).encode()).hexdigest()
