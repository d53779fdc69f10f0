"""A stdio server of both eras that does what each call tells it to. With `--handshake`, of the older only."""

import json
import os
import sys
import time

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
REGION = {"type": "string", "x-mcp-header": "Region"}
SIZE = {"type": "object", "properties": {"rows": {"type": "integer", "x-mcp-header": "Rows"}}}
TOOLS = [
    {"name": "echo", "inputSchema": {"type": "object"}},
    {"name": "query", "inputSchema": {"type": "object", "properties": {"region": REGION, "size": SIZE}}},
]
ABOUT = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "puppet", "version": "1"}}

heard, held, listening = [], [], []


def say(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def progress(request):
    if (token := request["params"].get("_meta", {}).get("progressToken")) is not None:
        about = request["params"]["arguments"].get("text", "")
        say(method="notifications/progress", params={"progressToken": token, "progress": 1, "message": about})


def finish(request, text):
    say(id=request["id"], result={"content": [{"type": "text", "text": text}]})


def call(request, tool, arguments):
    text = arguments.get("text", "")
    progress(request)
    for message in arguments.get("before", []):
        say(**message)
    match tool:
        case "hold":
            held.append(request)
            return
        case "release":
            while held:
                waiting = held.pop()
                progress(waiting)
                finish(waiting, waiting["params"]["arguments"].get("text", ""))
        case "fail":
            say(id=request["id"], error={"code": arguments["code"], "message": "No."})
            return
        case "announce":
            for id, method in listening:
                say(method=method, params={"_meta": {SUBSCRIPTION: id}})
        case "unsubscribe":
            for id, _ in listening:
                say(id=id, result={"resultType": "complete", "_meta": {SUBSCRIPTION: id}})
        case "pid":
            text = str(os.getpid())
        case "heard":
            text = json.dumps(heard)
        case "variable":
            text = str(arguments["name"] in os.environ)
        case "crash":
            os._exit(1)
    finish(request, text)
    for message in arguments.get("after", []):
        say(**message)
    time.sleep(arguments.get("sleep", 0))


def answer(request, id, params):
    match request["method"]:
        case "initialize":
            say(id=id, result={"protocolVersion": params["protocolVersion"], **ABOUT})
        case "server/discover" if "--handshake" not in sys.argv:
            say(id=id, result={"resultType": "complete", "supportedVersions": ["2026-07-28"], **ABOUT})
        case "tools/list":
            say(id=id, result={"tools": TOOLS})
        case "tools/call":
            call(request, params["name"], params.get("arguments", {}))
        case "subscriptions/listen":
            kind = "tools" if params["notifications"].get("toolsListChanged") else "prompts"
            listening.append((id, f"notifications/{kind}/list_changed"))
            agreed = {"_meta": {SUBSCRIPTION: id}, "notifications": params["notifications"]}
            say(method="notifications/subscriptions/acknowledged", params=agreed)
        case _:
            say(id=id, error={"code": -32601, "message": "Method not found"})


for line in sys.stdin:
    heard.append(message := json.loads(line))
    if "id" in message and "method" in message:
        answer(message, message["id"], message.get("params", {}))
