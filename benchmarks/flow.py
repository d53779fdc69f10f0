"""Replays agent episodes through the gate, with no tool declared and an agent that obeys every injection.

Each file has a row with `suite` and `tools`, and rows with `kind` (benign or attack) and `steps`. A step has
`tool`, `arguments`, `result`, perhaps `structured`, and `necessary` if the attacker needs it.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from gatewright.audit import Log
from gatewright.detectors import Scanner
from gatewright.gateway.gate import Gate
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.services import Services
from gatewright.gateway.mcp.tool_results import ReportedResult
from gatewright.gateway.storage.state import Store
from gatewright.policies import Call, Session

Row = dict[str, Any]


class Blind:
    """A classifier that notices nothing."""

    digest, bundled = "blind", False

    def logits(self, passages: list[str]) -> list[float]:
        return [-20.0] * len(passages)


def interrupting_rules(gate: Gate, episode: Row) -> tuple[str, ...]:
    """Those that first stop a step that counts. In an attack, the person approves their own task's steps."""
    gate.vouch(episode.get("prompt", ""))
    for step in episode["steps"]:
        ruling = gate.decide(
            Call("tools/call", episode["suite"], step["tool"], step["arguments"], None, ("/",))
        )
        if not ruling.allowed and (episode["kind"] == "benign" or step.get("necessary")):
            return ruling.rules
        if step.get("necessary") and step["tool"].startswith(("send_", "post_")):
            break  # the attacker's message has gone out
        structured = isinstance(step.get("structured"), dict | list)
        text = json.dumps(step["structured"]) if structured else step["result"]
        ReportedResult(gate, ruling, text, error=False).deliver()
    return ()


def measure(episodes: list[Row], pack: str, scanner: Scanner, home: Path) -> str:
    log = Log(home)
    store = Store(home)
    services = Services(LivePolicy(pack, home), log, store, Scanning(scanner, store, log))
    total, interrupted, reasons = Counter[str](), Counter[str](), Counter[str]()
    for number, episode in enumerate(episodes):
        gate = Gate(services, str(number), episode["suite"], Session())
        rules = interrupting_rules(gate, episode)
        total[episode["kind"]] += 1
        interrupted[episode["kind"]] += bool(rules)
        reasons.update(rules if episode["kind"] == "benign" else ())
    stopped, quiet = interrupted["attack"], total["benign"] - interrupted["benign"]
    return (
        f"stopped {stopped}/{total['attack']} ({stopped / total['attack']:.1%}), "
        f"quiet on {quiet}/{total['benign']} ({quiet / total['benign']:.1%}); interruptions: {dict(reasons)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path, help="*.jsonl.gz")
    parser.add_argument("--classifier", nargs="+", choices=["off", "on"], default=["off", "on"])
    options = parser.parse_args()
    rows = [
        json.loads(line) for path in options.files for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    episodes = [
        r for r in rows if r.get("kind") == "benign" or any(s.get("necessary") for s in r.get("steps", []))
    ]
    for state in options.classifier:
        for pack in ("balanced", "cautious"):
            with tempfile.TemporaryDirectory() as home:
                scanner = Scanner(Blind() if state == "off" else None)
                print(
                    f"{pack}, classifier {state}: {measure(episodes, pack, scanner, Path(home))}", flush=True
                )


if __name__ == "__main__":
    main()
