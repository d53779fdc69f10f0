"""`install` then `uninstall` gives a client's file back: its bytes, or after an edit, what it says.

The first byte chooses the client, and the rest is its file.
"""

import shutil

from gatewright.gateway.install.clients.applying import carry_out
from gatewright.gateway.install.clients.discovery import SettingsFile, Use
from gatewright.gateway.install.clients.document import Document
from gatewright.gateway.install.clients.plans import to_install, to_uninstall
from gatewright.gateway.install.clients.wrapping import Gatewright
from support.clients import CODEX, CURSOR, HEADERS, NOTES, OPENCLAW, listing

OURS = Gatewright("/opt/bin/gatewright", "/opt/state")
FILES = [
    ("cursor", ["servers"], CURSOR),
    ("codex", ["servers"], CODEX),
    ("openclaw", ["servers", "hooks"], OPENCLAW),
    ("gemini", ["servers", "hooks"], listing(web={"httpUrl": "https://web.test", "headers": HEADERS})),
    ("claude-code", ["servers"], '{"projects": {"/a": {"mcpServers": {"b": {"command": "c"}}}}}'),
    ("claude-code", ["hooks"], '{"hooks": {"PreToolUse": [{"hooks": [{"command": "a"}]}]}}'),
    ("cursor", ["hooks"], '{"version": 1, "hooks": {"preToolUse": [{"command": "a"}]}}'),
    ("vscode", ["servers"], listing("servers", notes=NOTES, web={"type": "sse", "url": "http://a.test"})),
]
SEEDS = [bytes([number]) + text.encode() for number, (*_, text) in enumerate(FILES)]
SEEDS.append(b"\0" + CURSOR.replace("\n", "\r\n").encode("utf-16"))
WORDS = [
    *('"env":{},', '"args":[],', '"type":[],', '"disabled":1,', '"headers":', '"transport":', '"hooks":'),
    *("null", "[]", "{}", "//", "/*", "*/", "\r", "\\u0000", "\\ud800", "NaN", "nan", "1e999", "0x1"),
    *("'''", "[[a]]\n", "gatewright", '"run",', '"--",', "${A}", "env.A = 1\n", "[mcp_servers.a]\n"),
    *("\u2028", "\\\n"),
]


def check(data, scratch):
    client, roles, _ = FILES[data[0] % len(FILES) if data else 0]
    path, before = scratch / ("config.toml" if client == "codex" else "config.json"), data[1:]
    place = SettingsFile(path, tuple(Use(client, role) for role in roles))
    shutil.rmtree(scratch / "state", ignore_errors=True)
    path.write_bytes(before)
    to_uninstall(place)
    if not (plan := to_install(place, OURS)).changes:
        return False
    assert carry_out(plan, None).fault is None
    assert not to_install(place, OURS).changes
    assert to_uninstall(place).after == before
    if b"gatewright" not in before.replace(b"\0", b""):  # a wrapper that was there before goes too
        path.write_bytes(plan.after + "\n".encode(Document(path, plan.after).encoding.codec))
        edited = to_uninstall(place)
        assert edited.fault is None, edited.fault
        needed = {"version": 1}  # by Cursor, for the hooks that remain
        assert needed | _said(edited.new) == needed | _said(plan.old)
    return True


def _said(value):
    """Without the empty lists and tables, which mean nothing to a client."""
    if not isinstance(value, dict):
        return value
    return {key: said for key, member in value.items() if (said := _said(member)) not in ({}, [], None)}
