"""Unsigned logs, for readers: any time and any members, written quickly."""

import json


def write(home, *receipts, first=1, segment=1):
    """Append receipts from seq `first` to the segment of that name, and give its path."""
    path = home / "receipts" / f"{segment:016}.jsonl"
    path.parent.mkdir(exist_ok=True)
    envelope = {"v": 1, "prev": "", "key": "", "sig": "", "kind": "decision", "time": at(0)}
    with path.open("a") as file:
        for seq, members in enumerate(receipts, first):
            print(json.dumps({**envelope, "seq": seq, **members}), file=file)
    return path


def at(minute):
    return f"2026-03-01T{minute // 60:02}:{minute % 60:02}:00.000000Z"
