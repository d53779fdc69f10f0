"""With one of its files changed, a log verifies only if no receipt in it has changed.

The first byte chooses the file, and the rest replaces it.
"""

import json
import shutil
from pathlib import Path

from gatewright.audit import LogError, verify, verify_receipt

GOLDEN = Path(__file__).parents[2] / "audit" / "golden"
FILES = sorted([*GOLDEN.glob("*/receipts/*.json*"), *GOLDEN.glob("*/kept/*")])
SIGNED = {line for path in GOLDEN.glob("*/receipts/*.jsonl") for line in path.read_bytes().splitlines()}
SEEDS = [bytes([number]) + path.read_bytes() for number, path in enumerate(FILES)]
WORDS = [
    *(',"sig":""', '"seq":', '"kind":"rotation"', '"v":2', "\\u0061", "\\ud800", "1e999", "1.0", "-1"),
    *("null", "9" * 30, "[" * 60, "==", "\r\n", "\n", "\ufeff", "rotation ", "\u2014 "),
]


def check(data, scratch):
    original = FILES[data[0] % len(FILES) if data else 0]
    home, copy = scratch / original.parents[1].name, scratch / original.relative_to(GOLDEN)
    if not home.exists():
        shutil.copytree(original.parents[1], home)
    copy.write_bytes(data[1:])
    try:
        _check_one(home, 4)
        verified = verify(home, checkpoints=list(home.glob("kept")))
    except LogError:
        return False
    finally:
        copy.write_bytes(original.read_bytes())
    if original.suffix == ".jsonl":  # without a checkpoint, nothing shows that the end was cut off
        assert original.read_bytes().startswith(data[1 : data.rfind(b"\n", 1) + 1])
    elif original.suffix == ".json":
        assert json.loads(data[1:]) == json.loads(original.read_bytes())
    else:
        assert verified == verify(home, checkpoints=[home / "kept"])
    return True


def _check_one(home, seq):
    try:
        line = verify_receipt(home, seq)
    except LogError:
        return
    assert line in SIGNED
    assert json.loads(line)["seq"] == seq
