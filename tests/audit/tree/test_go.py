"""Go's `sumdb/note` and `sumdb/tlog` share no code with us."""

import os
import subprocess
from pathlib import Path

from gatewright.audit import prove_consistency, prove_inclusion, sign_checkpoint
from support import logs, programs, trees

GOPATH = "/usr/share/gocode"  # where Debian puts golang.org/x/mod


def test_go_accepts_our_notes_and_proofs_and_refuses_spoilt_ones(tmp_path):
    go = programs.require("go")
    programs.require_folder(Path(GOPATH, "src/golang.org/x/mod/sumdb"), "go")
    home, notes = tmp_path / "home", []
    logs.write(home, 0)
    logs.rotate(home)  # so each checkpoint has an extension line
    notes.append(sign_checkpoint(home).note)
    for receipts in (*[1] * 8, 246, 1, 1, 270):  # to either side of the cache's widest subtree
        trees.grow(home, receipts, segment_bytes=50_000)
        notes.append(sign_checkpoint(home).note)
    good = [*notes]
    for place, note in enumerate(notes):
        size = int(note.split()[1])
        good += [prove_consistency(home, earlier, note=note) for earlier in notes[: place + 1]]
        good += [
            prove_inclusion(home, seq, note=note) for seq in {*range(1, 10), 256, 257, size} if seq <= size
        ]
    inclusion, consistency = prove_inclusion(home, 100), prove_consistency(home, notes[4])
    bad = [
        notes[0].replace(b"\n1\n", b"\n2\n"),
        inclusion.replace(b"index 99", b"index 98"),
        consistency.replace(b"old 5", b"old 6"),
    ]
    for number, content in enumerate(good + bad):
        (tmp_path / str(number)).write_bytes(content)

    settings = {
        "GO111MODULE": "off",
        "GOPATH": GOPATH,
        "GOCACHE": str(tmp_path / "cache"),
        "CGO_ENABLED": "0",
    }
    program, key = Path(__file__).with_name("outsider.go"), sign_checkpoint(home).verifier_key
    command = [go, "run", program, key, *map(str, range(len(good + bad)))]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)
    verdicts = [line.partition(":")[0] for line in done.stdout.splitlines()]
    assert verdicts == ["ok"] * len(good) + ["failed"] * len(bad), done.stderr
