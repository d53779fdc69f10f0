"""A stdio server that writes down the `mark` of each call before it answers, and misbehaves on request."""

import json
import os
import sys
import time

MARKS = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
ABOUT = {"capabilities": {"tools": {}}, "serverInfo": {"name": "witness", "version": "1"}}


def line(**members):
    return json.dumps({"jsonrpc": "2.0", **members}) + "\n"


for text in sys.stdin:
    if not text.endswith("\n") or "id" not in (message := json.loads(text)):
        continue
    params = message.get("params", {})
    arguments = params.get("arguments", {})
    if "mark" in arguments:
        os.write(MARKS, f"{arguments['mark']}\n".encode())
    if message["method"] == "x/unanswered":
        continue
    for number in range(arguments.get("flood", 0)):
        note = line(method="notifications/message", params={"level": "info", "data": str(number)})
        sys.stdout.write("{" + " " * arguments.get("pad", 0) + note[1:])  # bulk that needs no scanning
    result = {"content": [{"type": "text", "text": arguments.get("say", "done") * arguments.get("times", 1)}]}
    if message["method"] == "initialize":
        result = {"protocolVersion": params["protocolVersion"], **ABOUT}
    print(line(id=message["id"], result=result), end="", flush=True)
    time.sleep(arguments.get("then_sleep", 0))
