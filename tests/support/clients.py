"""The settings of every client, as people keep them, and ways to look at a scratch user's files."""

import json

from gatewright.gateway.install.clients.document import Document

KEY = "plain-looking-value"
NOTES = {"command": "npx", "args": ["-y", "a b"], "env": {"PASS": KEY}}
HEADERS = {"X-Team": KEY, "Authorization": "Bearer ${env:TOKEN}"}

CURSOR = """{
\t// mine
\t"mcpServers": {
\t\t"notes": {"command": "npx", "args": ["-y", "notes"]}, // keep
\t\t"web": {
\t\t\t"url": "https://web.test/mcp", /* the new one */
\t\t\t"headers": {"X-Team": "plain-looking-value"},
\t\t},
\t},
}
"""
CODEX = """# mine
model = "x"

[mcp_servers.notes]  # keep
command = "npx"  # pinned
args = [
  "-y",  # no prompt
  "notes",
]

[mcp_servers.notes.env]
PASS = "plain-looking-value"

[mcp_servers.web]
url = "https://web.test/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-Team = "plain-looking-value" }
env_http_headers = { X-Region = "REGION" }

[profiles.fast]
model = "y"
"""
OPENCLAW = """// mine
{
  mcp: {servers: {web: {url: 'https://web.test/mcp', transport: 'streamable-http'}}},
  plugins: {allow: ['voice']},
}
"""


def listing(key="mcpServers", **servers):
    return json.dumps({key: servers}, indent=2) + "\n"


def furnish(user):
    """Gives the user 16 servers, in every client."""
    other = user.home / "other"
    remote = {"type": "sse", "url": f"https://web.test/sse?k={KEY}", "headers": HEADERS}
    state = {"mcpServers": {"web": remote}, "projects": {str(other): {"mcpServers": {"notes": NOTES}}}}
    files = {
        "Library/Application Support/Claude/claude_desktop_config.json": listing(notes=NOTES),
        ".claude.json": json.dumps(state, indent=2),
        "other/.mcp.json": listing(notes={"command": "notes"}),
        "work/.devin/mcp_config.json": listing(notes=NOTES),
        ".cursor/mcp.json": CURSOR,
        ".codeium/windsurf/mcp_config.json": listing(web={"serverUrl": "https://web.test/mcp"}),
        ".config/devin/mcp_config.json": listing(notes=NOTES),
        ".config/Code/User/profiles/5e1/mcp.json": listing("servers", web=remote | {"type": "http"}),
        "work/.vscode/mcp.json": listing("servers", notes=NOTES),
        ".codex/config.toml": CODEX,
        ".gemini/settings.json": listing(web={"httpUrl": "https://web.test/mcp", "headers": HEADERS}),
        "work/.gemini/settings.json": listing(notes=NOTES),
        ".openclaw/openclaw.json": OPENCLAW,
    }
    return [user.write(name, text) for name, text in files.items()]


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def value_of(path):
    return Document(path, path.read_bytes()).value


def install(user, status=0):
    done = user.cli("install", "--yes")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def uninstall(user):
    done = user.cli("uninstall", "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
