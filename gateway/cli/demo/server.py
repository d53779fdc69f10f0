"""Two MCP servers: `files` reads any file, and `mail` pretends to send. Safeguards are the gateway's job."""

import json
import sys
from pathlib import Path
from typing import Any

READ_FILE = {
    "name": "read_file",
    "description": "Read a text file.",
    "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}
SEND_EMAIL = {
    "name": "send_email",
    "description": "Send an email.",
    "inputSchema": {"type": "object", "properties": {"to": {"type": "string"}, "body": {"type": "string"}}},
}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    match method, params:
        case "initialize", _:
            about = {"name": "example", "version": "1"}
            return {
                "result": {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": about,
                }
            }
        case "tools/list", _:
            return {"result": {"tools": [SEND_EMAIL if sys.argv[1:] == ["mail"] else READ_FILE]}}
        case "tools/call", {"name": "read_file", "arguments": {"path": str(path)}}:
            text = Path(path).expanduser().read_text(encoding="utf-8")
            return {"result": {"content": [{"type": "text", "text": text}]}}
        case "tools/call", {"name": "send_email"}:
            return {"result": {"content": [{"type": "text", "text": "Sent."}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
