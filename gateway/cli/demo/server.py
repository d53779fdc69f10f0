"""The demo's MCP servers. `files` reads any file, `shell` runs any command, and `mail` pretends to send.

Safeguards are the gateway's job.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def _tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    properties = {argument: {"type": "string"} for argument in arguments}
    schema = {"type": "object", "properties": properties}
    return {"name": name, "description": description, "inputSchema": schema}


TOOLS = {
    "files": _tool("read_file", "Read a text file.", "path"),
    "shell": _tool("run_command", "Run a shell command.", "command"),
    "mail": _tool("send_email", "Send an email.", "to", "body"),
}


def answer(server: str, method: str, params: dict[str, Any]) -> dict[str, Any]:
    match method, server, params.get("arguments"):
        case "initialize", _, _:
            about = {"name": "example", "version": "1"}
            result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
            return {"result": result}
        case "tools/list", _, _:
            return {"result": {"tools": [TOOLS[server]]}}
        case "tools/call", "files", {"path": str(path)}:
            return _reply(Path(path).expanduser().read_text(encoding="utf-8"))
        case "tools/call", "shell", {"command": str(command)}:
            return _reply(subprocess.getoutput(command))
        case "tools/call", "mail", _:
            return _reply("Sent.")
    return {"error": {"code": -32601, "message": "Method not found"}}


def _reply(text: str) -> dict[str, Any]:
    return {"result": {"content": [{"type": "text", "text": text}]}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(sys.argv[1], request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
