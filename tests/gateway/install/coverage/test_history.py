"""A client's own history shows the prompts that it took without the hook."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from gatewright.gateway.doors.hooks.heard import note_heard
from support.clients import snapshot


def claude_says(content, **marks):
    return {"type": "user", "message": {"role": "user", "content": content}, **marks}


HISTORIES = {
    "Claude Code": (
        "claude-code",
        ".claude/projects/-work/1.jsonl",
        claude_says("Fix it"),
        [
            claude_says("<command-name>/model</command-name>"),
            claude_says([{"type": "text", "text": "[Request interrupted by user]"}]),
            claude_says([{"type": "tool_result", "content": "ok"}]),
            claude_says("Summary", isCompactSummary=True),
            {"type": "assistant"},
        ],
    ),
    "Codex": (
        "codex",
        ".codex/sessions/2026/01/02/rollout-1.jsonl",
        {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage"}}},
        [{"type": "session_meta", "payload": {}}],
    ),
    "Gemini CLI": (
        "gemini",
        ".gemini/tmp/work/chats/session-1.jsonl",
        {"type": "user", "content": [{"text": "Fix it"}]},
        [{"type": "user", "content": [{"text": "<session_context>"}]}, {"type": "user"}],
    ),
    "Copilot CLI": (
        "copilot",
        ".copilot/session-state/1/events.jsonl",
        {"type": "user.message", "data": {"content": "Fix it"}},
        [{"type": "session.shutdown"}],
    ),
}


@pytest.mark.parametrize("client", HISTORIES)
def test_a_prompt_that_the_hook_did_not_hear_is_a_gap(machine, client):
    hook, name, prompt, unheard = HISTORIES[client]
    machine.install(client)
    now = time.time()

    def log(record, minutes):
        when = now + 60 * minutes
        stamp = datetime.fromtimestamp(when, UTC).isoformat()
        path = machine.put(name, json.dumps(record | {"timestamp": stamp}) + '\n{"torn\n[]\n')
        os.utime(path, (when, when))

    def hear(minutes):
        note_heard(machine.user.state, hook)
        os.utime(machine.user.state / "hooks/heard" / hook, (now + 60 * minutes,) * 2)

    log(prompt, -1)  # before `install`
    for record in unheard:
        log(record, 5)
    assert machine.gaps(client) == []
    log(prompt, 10)
    assert "ran without the hook" in machine.gaps(client)[0]
    hear(9.9)
    assert machine.gaps(client) == []
    log(prompt, 15)
    assert "ran without the hook" in machine.gaps(client)[0]


def test_opencodes_history_is_read_without_a_trace(machine):
    machine.install("OpenCode")
    path = machine.put(".local/share/opencode/opencode.db", "")

    def log(role):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("CREATE TABLE IF NOT EXISTS message (time_created, data)")
            database.execute(
                "INSERT INTO message VALUES (?, ?)", (time.time() * 1000 + 9000, f'{{"role":"{role}"}}')
            )

    log("assistant")
    assert machine.gaps("OpenCode") == []
    log("user")
    before = snapshot(machine.user.home)
    assert "ran without the hook" in machine.gaps("OpenCode")[0]
    assert snapshot(machine.user.home) == before
