"""A changed checkpoint or proof is refused, or shows just what the real one shows."""

from pathlib import Path

from gatewright.audit import LogError, VerifiedProof, check_proof, open_checkpoint, read_key

GOLDEN = Path(__file__).parents[2] / "audit" / "tree" / "golden"
TRUSTED = {path.stem: read_key(path) for path in GOLDEN.glob("*/*.pub")}
EARLIER = open_checkpoint((GOLDEN / "v1" / "3.checkpoint").read_bytes(), TRUSTED)
REAL = {
    path.read_bytes(): EARLIER if path.suffix == ".consistency" else None
    for path in sorted(GOLDEN.glob("*/[0-9]*"))
}
TRUE = {check_proof(saved, TRUSTED, earlier=earlier) for saved, earlier in REAL.items()}
TRUE |= {VerifiedProof(shown.checkpoint) for shown in TRUE}
TRUE.add(VerifiedProof(EARLIER, earlier=EARLIER))  # which takes no hashes

SEEDS = [*REAL, *(saved.decode().replace("\n", "\r\n").encode("utf-16") for saved in REAL)]
WORDS = [
    *("old ", "index ", "extra ", "rotation ", "\n\n", "\u2014 a AAAAAAAA\n", "A" * 43 + "=\n", "9" * 19),
    "0",
]


def check(data, scratch):
    try:
        shown = check_proof(
            data, TRUSTED, earlier=EARLIER if b"old" in data[:12].replace(b"\0", b"") else None
        )
    except LogError:
        return False
    assert shown in TRUE
    return True
