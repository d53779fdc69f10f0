"""Any text in a tool's arguments gets a verdict or a refusal, and never hides a key that is named beside it.

The first byte chooses the tool. The rest is two arguments, with a `|` between them.
"""

from functools import cache

from fuzz.corpus import text_of
from gatewright.policies import Call, Policy, Session, UndecidableError
from gatewright.policies.language.clients import CLIENTS

TOOLS = [
    ("claude-code", "Grep", "path", "glob"),
    ("claude-code", "Glob", "path", "pattern"),
    ("claude-code", "Bash", "cwd", "command"),
    ("codex", "apply_patch", "workdir", "command"),
    ("gemini", "web_fetch", "url", "prompt"),
    ("files", "move_file", "source", "destination"),
    ("mail", "send_email", "to", "body"),
    ("other", "run_query", "uri", "sql"),
    ("other", "do_something", "cwd", "anything"),
]
TEXTS = [
    "~/a|**/*.{b,c}",
    "a|/b/*/[c-d]?",
    "a|cd ~; ls *",
    ".|*** Update File: a\n*** Move to: b\n",
    "view-source:http://a.example|see https://b.example",
    "file:///a%20b|../c",
    '"A" <a@b.example>, mailto:c@d.example|e',
    "postgres://a.example/b|select 1",
    "$HOME|--a=HEAD:b",
]
SEEDS = [bytes([number]) + text.encode() for number, text in enumerate(TEXTS)]
WORDS = [
    *("|", "~", "~a", "\0", "\ud800", "*/", "**/", "{,}", "[!", "../", "file:", "://", "@", "$A", "\n"),
    "a" * 64,
]


def check(data, scratch):
    server, tool, *names = TOOLS[data[0] % len(TOOLS) if data else 0]
    arguments = dict(zip(names, text_of(data[1:]).split("|", 1), strict=False))
    arguments["extra"] = str(scratch / ".ssh" / "id_ed25519")
    policy = _balanced(scratch)
    try:
        action = policy.reduce(Call("tools/call", server, tool, arguments, folders=(str(scratch / "work"),)))
        verdict = policy.decide(action, Session()).verdict
    except UndecidableError:
        return False
    assert verdict == "deny" or server in CLIENTS  # whose own tools ignore an argument that they lack
    return True


@cache
def _balanced(scratch):
    (scratch / "work").mkdir()
    for name in ("loop", "other-loop"):
        (scratch / "work" / name).symlink_to(".")
    return Policy("balanced", scratch / "state")
