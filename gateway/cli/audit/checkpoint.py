"""`gatewright audit checkpoint`: sign the log's size and root, and print or send them."""

import argparse
from pathlib import Path

from gatewright.audit import LogError, SignedCheckpoint, sign_checkpoint
from gatewright.gateway.cli.audit.evidence import evidence_files
from gatewright.gateway.cli.output.printing import count, json_line, warn
from gatewright.gateway.cli.parsing import replica_option
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.checkpoints import VARIABLE


def configure(parser: argparse.ArgumentParser) -> None:
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--to", nargs="?", const="", metavar="WHERE", help=f"send it to a folder or URL (default: {VARIABLE})"
    )
    instead.add_argument(
        "--verifier-key", action="store_true", help="print the key that checks it, as name+hash+key"
    )
    replica_option.add(parser, "in a fleet, fail unless this home's log is that one")
    add_json(parser)
    parser.set_defaults(handler=_checkpoint)


def _checkpoint(options: argparse.Namespace) -> int:
    home = replica_option.signer(options.replica).home
    try:
        if options.to is not None:
            return _send(home, options)
        signed = sign_checkpoint(home)
    except LogError as error:
        return evidence_files.refused(error)
    if options.json:
        print(json_line(_row(signed)))
    elif options.verifier_key:
        print(signed.verifier_key)
    else:
        evidence_files.write(signed.note)
    return 0


def _send(home: Path, options: argparse.Namespace) -> int:
    from gatewright.gateway.storage.checkpoints import destinations, sending

    destination = destinations.named(options.to) if options.to else destinations.configured()
    try:
        signed, is_new = sending.send(home, destination)
    except destinations.NotSent as error:
        warn(f"the checkpoint was not sent: {error}.")
        return 1
    if options.json:
        print(json_line(_row(signed) | {"sent": is_new}))
    else:
        receipts = count(signed.checkpoint.size, "receipt")
        print(
            f"Sent a checkpoint of {receipts}."
            if is_new
            else f"The checkpoint of {receipts} was sent before."
        )
    return 0


def _row(signed: SignedCheckpoint) -> dict[str, object]:
    origin, size, root = signed.checkpoint
    note, key = signed.note.decode(), signed.verifier_key
    return {"origin": origin, "size": size, "root": root.hex(), "note": note, "verifier_key": key}
