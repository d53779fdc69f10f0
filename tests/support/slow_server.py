"""A stdio server that insists on its handshake, and can hang. Its one tool is described by `about.txt`."""

import json
import pathlib
import secrets
import sys
import time

LIFE, ABOUT, heard = secrets.token_hex(4), pathlib.Path("about.txt").read_text(), []


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "slow", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if "notifications/initialized" not in heard:
        return {"error": {"code": -32601, "message": "Not initialized"}}
    if method == "tools/list":
        return {
            "result": {"tools": [{"name": "get", "description": ABOUT, "inputSchema": {"type": "object"}}]}
        }
    time.sleep(params["arguments"].get("sleep", 0))
    return {"result": {"content": [{"type": "text", "text": LIFE}]}}


for line in sys.stdin:
    heard.append((message := json.loads(line))["method"])
    if "id" in message:
        reply = answer(message["method"], message.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
