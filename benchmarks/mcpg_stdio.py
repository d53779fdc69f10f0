"""Becomes mcpg, on stdio, in front of the server that the arguments start. Its usage reporting is off."""

import json
import os
import sys
from pathlib import Path

command, *arguments = sys.argv[1:]
upstream = {
    "transport": "stdio",
    "command": command,
    "args": arguments,
    "upstream_safety": {"allow_stdio": True},
}
federation = {"name": "echo", "upstream": upstream, "naming": {"tool_prefix": ""}, "import": {"tools": True}}
federation["governance"] = {"minimum_trust": "unauthenticated"}
settings = {
    "observability": {"logs": {"level": "error"}},
    "usage_reporting": {"enabled": False},
    "mcp": {"federations": [federation]},
}
Path("mcpg.json").write_text(json.dumps(settings), encoding="utf-8")
os.environ.update(DO_NOT_TRACK="1", MCPG_TELEMETRY="off", RUST_LOG="error")
program = Path(sys.executable).with_name("mcpg")
os.execv(program, [program, "--stdio", "--config", "mcpg.json"])
