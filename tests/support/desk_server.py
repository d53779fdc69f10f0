"""A stdio server for real clients. Run as: desk_server.py FILE

It answers each tool with the text that the JSON in FILE holds under the tool's name, and notes the call in
`FILE.calls`.
"""

import json
import sys
from pathlib import Path

ANSWERS = json.loads(Path(sys.argv[1]).read_text())
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "desk", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        tools = [{"name": name, "description": "A tool.", "inputSchema": SCHEMA} for name in ANSWERS]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        with open(f"{sys.argv[1]}.calls", "a") as calls:
            print(params["name"], params["arguments"].get("text", ""), file=calls)
        return {"result": {"content": [{"type": "text", "text": ANSWERS[params["name"]]}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        reply = answer(message["method"], message.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
