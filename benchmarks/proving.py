"""Times `policy prove balanced` over 100 tools, from start to exit, beside a command that only loads it."""

import json
import statistics
import tempfile
from pathlib import Path

from harness.processes import cost

from gatewright.policies.language.catalogue import catalogue

RUNS = 5


def main() -> None:
    verbs, nouns = "get send delete run create frob", "user invoice email job page"
    undeclared = [f"{verb}_{noun}" for verb in verbs.split() for noun in nouns.split()]
    names = [*undeclared, *catalogue()][:100]
    with tempfile.TemporaryDirectory() as folder:
        home, tools = Path(folder, "home"), Path(folder, "tools.json")
        tools.write_text(json.dumps({"tools": [{"name": name} for name in names]}), encoding="utf-8")
        load, proof = (
            statistics.median(cost(home, "policy", *words).seconds for _ in range(RUNS))
            for words in (["check", "balanced"], ["prove", "balanced", "--tools", str(tools)])
        )
    print(f"load {load:.2f} s, proof over {len(names)} tools {proof:.2f} s: {proof / load:.1f} times as long")


if __name__ == "__main__":
    main()
