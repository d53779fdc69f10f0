"""`gatewright audit verify-proof`: check a proof or a checkpoint, with only a public key."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from gatewright.audit import BadProof, LogError, VerifiedProof, check_proof, open_checkpoint, read_key
from gatewright.errors import UsageError
from gatewright.gateway.cli.audit.evidence import evidence_files
from gatewright.gateway.cli.output.printing import count, json_line
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a proof or a checkpoint; - is stdin")
    parser.add_argument(
        "--key",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="a public key that you trust, as PEM or a verifier key; may be repeated",
    )
    parser.add_argument(
        "--extends", type=Path, metavar="FILE", help="the checkpoint that a consistency proof starts from"
    )
    add_json(parser)
    parser.set_defaults(handler=_check)


def _check(options: argparse.Namespace) -> int:
    at = options.extends
    try:
        trusted = {str(path): read_key(path) for path in options.key}
        earlier = open_checkpoint(evidence_files.read(at), trusted) if at else None
        at = options.file
        shown = check_proof(evidence_files.read(at), trusted, earlier=earlier)
    except BadProof as error:
        report = {"ok": False, "file": str(at), "why": str(error)}
        print(json_line(report) if options.json else visible(f"FAILED: {at}: {error}."))
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    print(json_line(_row(shown)) if options.json else "\n".join(map(visible, _summary(shown))))
    return 0


def _row(shown: VerifiedProof) -> dict[str, object]:
    origin, size, root = shown.checkpoint
    row: dict[str, object] = {"ok": True, "origin": origin, "size": size, "root": root.hex()}
    if shown.receipt is not None:
        row["receipt"] = json.loads(shown.receipt)
    if shown.earlier is not None:
        row["since"] = shown.earlier.size
    return row


def _summary(shown: VerifiedProof) -> Iterator[str]:
    tree = f"a signed checkpoint of {count(shown.checkpoint.size, 'receipt')} of {shown.checkpoint.origin}"
    if shown.receipt is not None:
        receipt = json.loads(shown.receipt)
        yield f"OK: receipt {receipt['seq']} is in {tree}."
        yield from json.dumps(receipt, indent=2, ensure_ascii=False).split("\n")
    elif shown.earlier is not None:
        yield f"OK: {tree} extends the one of {shown.earlier.size:,}: nothing in that was changed or removed."
    else:
        yield f"OK: this is {tree}. `gatewright audit verify --checkpoint` compares it with the log."
