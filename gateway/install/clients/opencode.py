"""Our plugin for OpenCode: one script in its `plugins` folder, which names the command to run."""

import json
import re
import shlex
from contextlib import suppress

from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients.document import SCRIPT, Table
from gatewright.gateway.install.clients.wrapper import program_length
from gatewright.gateway.install.clients.wrapping import Gatewright, is_stale

_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);", re.MULTILINE)


def with_plugin(script: Table, ours: Gatewright) -> Table:
    """This release's script. The command of an earlier one keeps its options."""
    words = plugin_command(script)
    length = program_length(words, "hook")
    if not length:
        words = [ours.program, "hook", "opencode"]
    elif is_stale(words[:length], ours):
        words = [ours.program, *words[length:]]
    return {SCRIPT: registration.opencode_plugin(shlex.join(words))}


def plugin_command(script: Table) -> list[str]:
    found = _COMMAND.search(str(script.get(SCRIPT, "")))
    with suppress(ValueError):
        if found:
            return list(map(str, json.loads(found[1])))
    return []
