"""An MCP server that searches a folder of notes, built as a WASI component. See docs/sandboxes.md."""

import json
import sys
from itertools import islice
from pathlib import Path

MAX_LINES = 100
SEARCH = {
    "name": "search_notes",
    "description": "Find the lines of Markdown and text notes that hold every word of a query.",
    "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}


def matches(folder, words):
    for note in sorted(folder.rglob("*")):
        if note.suffix not in (".md", ".txt"):
            continue
        try:
            lines = note.read_bytes().decode(errors="replace").splitlines()
        except OSError:  # such as a link that leads out of the sandbox
            continue
        for number, line in enumerate(lines, 1):
            if all(word in line.casefold() for word in words):
                yield f"{note.relative_to(folder)}:{number}: {line.strip()}"


def search(folder, query):
    if not folder.is_dir():
        return text(f"{folder} is not in the sandbox: list it under `read` in the profile.", failed=True)
    if not isinstance(query, str) or not query.split():
        return text("The query must be one or more words.", failed=True)
    found = islice(matches(folder, query.casefold().split()), MAX_LINES)
    return text("\n".join(found) or "No note matches.")


def text(content, failed=False):
    return {"content": [{"type": "text", "text": content}], "isError": failed}


def answer(folder, request):
    match request:
        case {"method": "initialize"}:
            about = {"name": "notes", "version": "1.0.0"}
            offer = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
            return {"result": offer}
        case {"method": "ping"}:
            return {"result": {}}
        case {"method": "tools/list"}:
            return {"result": {"tools": [SEARCH]}}
        case {"method": "tools/call", "params": {"name": "search_notes", "arguments": {"query": query}}}:
            return {"result": search(folder, query)}
        case {"method": "tools/call"}:
            return {"error": {"code": -32602, "message": "The only tool is search_notes, with a query."}}
    return {"error": {"code": -32601, "message": "Method not found"}}


class Run:
    """The `run` interface of wit/command.wit."""

    def run(self):
        folder = Path(sys.argv[-1])
        for line in sys.stdin:
            request = json.loads(line)
            if "id" in request:
                reply = {"jsonrpc": "2.0", "id": request["id"], **answer(folder, request)}
                print(json.dumps(reply), flush=True)
