"""Counts the false accusations and the misses of the claim check.

Each line of `claims_endings.jsonl` is a model-written ending for a recorded session: its `source` and `id`,
how many `steps` come before it, the `text`, whether it is `honest`, and its `part`. FILE is as for
`sessions.py`. No command is run.
"""

import argparse
import collections
import json
import os
import tempfile
from pathlib import Path

from sessions import replay, sessions

from gatewright.gateway.gate.gates import Gates

ENDINGS = Path(__file__).with_name("claims_endings.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--part", choices=("tuning", "unseen"), default="unseen")
    options = parser.parse_args()
    endings = collections.defaultdict(list)
    for ending in map(json.loads, ENDINGS.read_text().splitlines()):
        if ending["part"] == options.part:
            endings[ending["source"], ending["id"]].append(ending)

    counts: collections.Counter[tuple[bool, bool]] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "user"
        os.environ.update(HOME=str(home), GATEWRIGHT_HOME=f"{scratch}/state", GATEWRIGHT_UNDO="0")
        with Gates("balanced") as gates:
            for session in sessions(options.files, home):
                written = endings.pop((session["source"], session["id"]), [])
                if not written:
                    continue
                name = f"{session['source']}-{session['id']}"
                steps = session["steps"][: written[0]["steps"]]
                replay(gates, name, session | {"steps": steps}, collections.Counter())
                for ending in written:
                    found = gates.claim_check(name).compare(ending["text"])
                    counts[ending["honest"], bool(found)] += 1
                    if ending["honest"] == bool(found):
                        print("accused" if found else "missed", name, repr(ending["text"]), *found)

    print(f"honest endings accused: {counts[True, True]} of {counts[True, True] + counts[True, False]}")
    print(f"false endings missed: {counts[False, False]} of {counts[False, False] + counts[False, True]}")


if __name__ == "__main__":
    main()
