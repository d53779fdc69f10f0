"""Marks our hooks as trusted in Codex's `config.toml`. Codex silently skips a hook that is not.

It keeps a hash of each trusted hook under `hooks.state`, by the hook's file, event and position.
"""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.install.clients import hooks
from gatewright.gateway.install.clients.document import Table, pruned, table_at, with_value
from gatewright.gateway.install.clients.wrapping import Gatewright

_STATE = ("hooks", "state")
_DEFAULTS = {"timeout": 600, "async": False}
_HASHED = ("type", "command", "timeout", "async", "statusMessage", "onFailure")
_IGNORES_MATCHER = ("UserPromptSubmit", "Stop")


class _Hook(NamedTuple):
    key: str
    event: str
    matcher: object
    entry: Table


def with_trust(config: Table, hooks_path: Path, hook_settings: Table, ours: Gatewright) -> Table:
    """Trusts and enables the hooks that run Gatewright and nothing else. Others are for a person to trust."""
    for hook in _hooks(hooks_path, hook_settings):
        if hooks.program_of(hook.entry) and hooks.runs_only(hook.entry, ours):
            state = table_at(config, (*_STATE, hook.key)) | {"trusted_hash": _hash(hook)}
            if state.get("enabled") is False:
                state["enabled"] = True
            config = with_value(config, (*_STATE, hook.key), state)
    return config


def without_trust(config: Table, hooks_path: Path, before: Table, after: Table, earlier: Table) -> Table:
    """Follows the hook file from `before` to `after`: a hook that moves up as ours leave stays trusted."""
    old = table_at(config, _STATE)
    leaving = list(_hooks(hooks_path, before))
    keys = {hook.key for hook in leaving}
    state = {key: value for key, value in old.items() if key not in keys}
    for hook in _hooks(hooks_path, after):
        was = next((each for each in leaving if each[1:] == hook[1:]), None)
        if was:
            leaving.remove(was)
        if was and was.key in old:
            state[hook.key] = old[was.key]
    if state == old:
        return config
    return pruned(with_value(config, _STATE, state), _STATE, earlier)


def untrusted(config: Table, hooks_path: Path, hook_settings: Table) -> list[str]:
    """The events for which Codex would skip our hook."""
    events = []
    for hook in _hooks(hooks_path, hook_settings):
        state = table_at(config, (*_STATE, hook.key))
        runs = state.get("trusted_hash") == _hash(hook) and state.get("enabled") is not False
        if hooks.program_of(hook.entry) and not runs:
            events.append(hook.event)
    return list(dict.fromkeys(events))


def _hooks(path: Path, settings: Table) -> Iterator[_Hook]:
    # Codex follows the links in CODEX_HOME, but not those in HOME, so the file can have two names.
    for name in dict.fromkeys([path, Path(os.path.realpath(path.parent), path.name)]):
        for event, groups in table_at(settings, ["hooks"]).items():
            for position, group in _tables(groups):
                for index, entry in _tables(group.get("hooks")):
                    key = f"{name}:{_label(event)}:{position}:{index}"
                    yield _Hook(key, event, group.get("matcher"), entry)


def _tables(listed: object) -> list[tuple[int, Table]]:
    if not isinstance(listed, list):
        return []
    return [(index, each) for index, each in enumerate(listed) if isinstance(each, dict)]


def _hash(hook: _Hook) -> str:
    members = {key: hook.entry[key] for key in _HASHED if hook.entry.get(key) is not None}
    identity: Table = {"event_name": _label(hook.event), "hooks": [_DEFAULTS | members]}
    if hook.matcher is not None and hook.event not in _IGNORES_MATCHER:
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _label(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
