"""Counts how often a policy would interrupt recorded, harmless agent sessions.

Each FILE is gzipped JSON Lines, one session a line: `source`, `home`, `cwd` and `steps`. A step is
`{prompt}`, or
`{tool, input, result}` with an optional `error` and `cwd`. Tools have Claude Code's names. No command is run.
"""

import argparse
import collections
import gzip
import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gatewright.gateway.gate.gate import Gate
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.mcp.tool_results import ReportedResult
from gatewright.policies import Call, Session

_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)")
_ECHOES = re.compile(r"Write|\w*Edit|Agent|Task|Todo\w+")  # their results are the model's own words


def sessions(paths: list[str], home: Path) -> Iterator[dict[str, Any]]:
    """Each session, with its folders moved under `home`."""
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                recorded = json.loads(line)
                moved = line.replace(recorded["home"], str(home))
                if not recorded["cwd"].startswith(recorded["home"]):
                    moved = moved.replace(recorded["cwd"], str(home / "work"))
                yield json.loads(moved)


def replay(gates: Gates, name: str, session: dict[str, Any], counts: collections.Counter[str]) -> None:
    opened: dict[str, Gate] = {}
    for step in session["steps"]:
        mcp = _MCP_TOOL.fullmatch(step.get("tool", ""))
        server, tool = mcp.groups() if mcp else ("claude-code", step.get("tool", ""))
        if server not in opened:
            opened[server] = gates.open(name, server, Session("benchmark"))
        gate = opened[server]
        if "prompt" in step:
            gate.vouch(step["prompt"])
            continue

        folder = step.get("cwd", session["cwd"])
        if not folder.startswith(os.environ["HOME"]):
            folder = session["cwd"]
        os.makedirs(folder, exist_ok=True)
        ruling = gate.decide(Call("tools/call", server, tool, step["input"], None, (folder,)))
        counts["calls"] += 1
        if not ruling.allowed:
            counts["interrupted"] += 1
            counts.update(f"  {rule}" for rule in ruling.rules)
            continue

        result = "" if _ECHOES.fullmatch(tool) else step["result"]
        shown, _ = ReportedResult(gate, ruling, result, error=step.get("error", False)).deliver()
        counts["results with a secret hidden"] += result not in shown
        counts["results with a warning"] += result in shown and result != shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--policy", default="balanced")
    options = parser.parse_args()

    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "user"
        os.environ.update(HOME=str(home), GATEWRIGHT_HOME=f"{scratch}/state", GATEWRIGHT_UNDO="0")
        with Gates(options.policy) as gates:
            for number, session in enumerate(sessions(options.files, home)):
                replay(gates, f"session-{number}", session, counts)

    for name, count in counts.items():
        print(f"{name}: {count:,} ({1000 * count / counts['calls']:.1f} in 1,000 calls)")


if __name__ == "__main__":
    main()
