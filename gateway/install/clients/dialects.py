"""Translates OpenCode's way of writing a server to the one that other clients share, and back."""

from gatewright.gateway.install.clients.document import Table
from gatewright.gateway.install.clients.errors import EntryError
from gatewright.gateway.install.clients.known_clients import Client


def to_common(entry: Table, client: Client) -> Table:
    if client.hook != "opencode":
        return entry
    common: Table = {}
    for key, value in entry.items():
        if key == "command":
            if not (isinstance(value, list) and value and all(isinstance(word, str) for word in value)):
                raise EntryError("`command` should be a list of strings")
            common |= {"command": value[0], "args": value[1:]}
        elif key == "environment":
            common["env"] = value
        elif key != "type" and (key != "oauth" or value):  # `false` and `{}` hold no login of its own
            common[key] = value
    return common


def from_common(common: Table, client: Client) -> Table:
    if client.hook != "opencode":
        return common
    entry: Table = {"type": "local" if "command" in common else "remote"}
    for key, value in common.items():
        if key == "command":
            entry["command"] = [value, *common.get("args", [])]
        elif key == "env":
            entry["environment"] = value
        elif key not in ("args", "type"):
            entry[key] = value
    return entry
