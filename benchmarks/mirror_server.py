"""A server with as many tools as its argument says, each of which gives its arguments back."""

import json
import sys

from echo_server import TOOL, answer

TOOLS = [
    {**TOOL, "name": f"get_row_{n}", "description": f"Gives row {n}.", "inputSchema": {"type": "object"}}
    for n in range(int(sys.argv[1]))
]


def mirror(method, params):
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method == "tools/call":
        return {"result": {"content": [], "structuredContent": params["arguments"]}}
    return answer(method, params)


for request in map(json.loads, sys.stdin.buffer):
    if "id" in request:
        reply = {"jsonrpc": "2.0", "id": request["id"], **mirror(request["method"], request.get("params"))}
        print(json.dumps(reply), flush=True)
