"""Reads, from a client's own history, when it was last given a prompt.

Every prompt reaches a hook that runs. A file's time would not do: clients also write as they exit.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from gatewright.gateway.install.clients.document import Table, table_at
from gatewright.gateway.install.clients.known_clients import locations

MAX_FILES = 20
MAX_TAIL_BYTES = 4 << 20

_LAST_OPENCODE_PROMPT = """SELECT max(time_created) / 1000.0
    FROM (SELECT time_created, data FROM message ORDER BY rowid DESC LIMIT 1000)
    WHERE json_extract(data, '$.role') = 'user'"""


def last_prompt(client: str, after: float) -> float | None:
    """The time of the latest prompt, if there has been one `after` that time and we can read the history."""
    times = _opencode_prompts() if client == "opencode" else _logged_prompts(client, after)
    return max((time for time in times if time > after), default=None)


def _logged_prompts(client: str, after: float) -> Iterator[float]:
    if client not in _LOGS:
        return
    pattern, is_prompt = _LOGS[client]
    changed = sorted(((_changed(path), path) for path in locations(pattern)), reverse=True)
    for time, path in changed[:MAX_FILES]:
        if time <= after:
            break
        for line in _tail(path):
            with suppress(KeyError, TypeError, ValueError, RecursionError):
                record = msgspec.json.decode(line, type=Table)
                if is_prompt(record):
                    yield datetime.fromisoformat(record["timestamp"]).timestamp()


def _changed(path: Path) -> float:
    with suppress(OSError):
        if path.is_file():
            return path.stat().st_mtime
    return 0


def _tail(path: Path) -> list[bytes]:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_TAIL_BYTES))
        return file.read(MAX_TAIL_BYTES).split(b"\n")
    return []


def _opencode_prompts() -> Iterator[float]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    # Opened any other way, a database in WAL mode gets new files beside it.
    address = f"{data.absolute().as_uri()}/opencode/opencode.db?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        yield from filter(None, database.execute(_LAST_OPENCODE_PROMPT).fetchone())


def _is_typed(content: object) -> bool:
    """Clients also put tool results, their own commands and notices in the user's mouth."""
    if isinstance(content, list) and content and isinstance(content[0], dict):
        content = content[0].get("text")
    return isinstance(content, str) and not content.startswith(("<", "/", "[Request interrupted"))


def _is_claude_prompt(record: Table) -> bool:
    if any(record.get(mark) for mark in ("isMeta", "isSidechain", "isCompactSummary")):
        return False
    return record["type"] == "user" and _is_typed(table_at(record, ["message"]).get("content"))


def _is_codex_prompt(record: Table) -> bool:
    event = table_at(record, ["payload"])
    return event.get("type") == "user_message" or table_at(event, ["item"]).get("type") == "UserMessage"


def _is_gemini_prompt(record: Table) -> bool:
    return record["type"] == "user" and _is_typed(record["content"])


def _is_copilot_prompt(record: Table) -> bool:
    return record["type"] == "user.message" and not table_at(record, ["data"]).get("source")


_LOGS: dict[str, tuple[str, Callable[[Table], bool]]] = {
    "claude-code": ("$CLAUDE_CONFIG_DIR/projects/*/*.jsonl", _is_claude_prompt),
    "codex": ("$CODEX_HOME/sessions/*/*/*/*.jsonl", _is_codex_prompt),
    "gemini": ("$GEMINI_CLI_HOME/.gemini/tmp/*/chats/*.jsonl", _is_gemini_prompt),
    "copilot": ("$COPILOT_HOME/session-state/*/events.jsonl", _is_copilot_prompt),
}
