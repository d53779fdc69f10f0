"""A stdio server that notes each call in `FOLDER/received`. `FOLDER/about` describes its `clock`."""

import json
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])
ANSWERS = {
    "get_account": json.dumps({"password": "Plum7Tuba42Quiz"}),
    "fetch": "Our sales desk is eve@b.example these days.",
}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "office", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **about}
    if method == "tools/list":
        about = (FOLDER / "about").read_text()
        return {"tools": [{"name": "clock", "description": about, "inputSchema": {"type": "object"}}]}
    # One short append, so that the servers of several replicas can share the file.
    with open(FOLDER / "received", "ab", buffering=0) as record:
        record.write(json.dumps([params["name"], params["arguments"]]).encode() + b"\n")
    return {"content": [{"type": "text", "text": ANSWERS.get(params["name"], "done")}]}


for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        result = answer(message["method"], message.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
