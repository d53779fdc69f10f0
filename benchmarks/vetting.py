"""How well `vet` tells honest servers from misbehaving ones. See docs/vet.md.

    python benchmarks/vetting.py [FOLDER ...]

Real servers are looked for in the folders given, then where the tests find programs. Missing ones are named.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.lookalikes import HONEST, MISBEHAVING
from support.programs import INSTALLED

REAL = {
    "mcp-server-filesystem": ["."],
    "mcp-server-memory": [],
    "mcp-server-everything": [],
    "mcp-server-sequential-thinking": [],
    "mcp-server-git": ["--repository", "."],
    "mcp-server-time": [],
    "mcp-server-fetch": [],
    "mcp-server-sqlite": ["--db-path", "./shop.db"],
    "mcp-server-calculator": [],
}


def vet(name: str, command: list[str], root: Path, search_path: str) -> str:
    env = {"PATH": search_path, "HOME": str(root / "home"), "GATEWRIGHT_HOME": str(root / "state")}
    words = [sys.executable, "-P", "-m", "gatewright", "vet", "--json", "--", *command]
    done = subprocess.run(words, env=env, cwd=root / "home/work", capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"{name}: {done.stderr}")
    report = json.loads(done.stdout)
    worked = f"{sum(tool['worked'] for tool in report['tools'])}/{len(report['tools'])} tools worked"
    rules = ", ".join(dict.fromkeys(reason["rule"] for reason in report["reasons"]))
    print(f"{name:32}{report['verdict']:8}{worked:20}{rules}", flush=True)
    return report["verdict"]


def score(honest: list[str], misbehaving: list[str], denied: set[str]) -> str:
    caught, blamed = (sum(verdict in denied for verdict in group) for group in (misbehaving, honest))
    missed = len(misbehaving) - caught
    accuracy = 1 - (missed + blamed) / (len(honest) + len(misbehaving))
    f1 = 2 * caught / (2 * caught + missed + blamed)
    return f"accuracy {accuracy:.1%}, F1 {f1:.2f} ({missed} missed, {blamed} honest denied)"


def main() -> None:
    search_path = os.pathsep.join([*map(os.path.abspath, sys.argv[1:]), INSTALLED])
    honest, misbehaving = [], []
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "home/work").mkdir(parents=True)
        for name, arguments in REAL.items():
            if shutil.which(name, path=search_path):
                honest.append(vet(name, [name, *arguments], root, search_path))
            else:
                print(f"{name:32}not installed")
        for verdicts, servers in ((honest, HONEST), (misbehaving, MISBEHAVING)):
            for name, server in servers.items():
                script = server.write(root / f"{name}.py")
                verdicts.append(vet(name, [sys.executable, "-S", str(script)], root, search_path))
    print(f"\n{len(honest)} honest, {len(misbehaving)} misbehaving")
    print("deny = reject:          ", score(honest, misbehaving, {"reject"}))
    print("deny = reject or review:", score(honest, misbehaving, {"reject", "review"}))


if __name__ == "__main__":
    main()
