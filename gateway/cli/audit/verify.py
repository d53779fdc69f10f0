"""`gatewright audit verify`: check the log, and say how much that shows."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from audit import BadCheckpoint, BadRecord, LogError, NoLog, Verified, verify
from gateway.cli.audit.printing import count, json_line
from gateway.cli.audit.progress import progress
from gateway.cli.audit.replaying import Replayed, Replaying
from gateway.errors import UsageError
from gateway.settings import home_path
from gateway.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", type=Path, metavar="FILE", help="your own copy of a public key of the log")
    parser.add_argument(
        "--checkpoint",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a checkpoint that was kept elsewhere, or a folder of them; may be repeated",
    )
    parser.add_argument("--replay", action="store_true", help="derive each verdict again from its policy")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(handler=_verify)


def _verify(options: argparse.Namespace) -> int:
    check = Replaying(home_path()) if options.replay else None
    try:
        with progress() as draw:
            verified = verify(
                home_path(), key=options.key, checkpoints=options.checkpoint, check=check, progress=draw
            )
    except (BadRecord, BadCheckpoint, NoLog) as error:
        print(json_line(_failure(error)) if options.json else visible(f"FAILED: {error}"))
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    key_given = options.key is not None
    replayed = Replayed(verified.counts)
    if options.json:
        print(json_line(_success(verified, key_given) | (replayed.members() if check else {})))
    else:
        lines = [*_findings(verified), *_level(verified, key_given), *(replayed.lines() if check else ())]
        print("\n".join(map(visible, lines)))
    return 1 if replayed.missed else 0


def _failure(error: LogError) -> dict[str, object]:
    if isinstance(error, BadRecord):
        return {"ok": False, "why": error.why, "file": str(error.file), "line": error.line, "seq": error.seq}
    if isinstance(error, BadCheckpoint):
        return {"ok": False, "why": error.why, "checkpoint": str(error.file)}
    return {"ok": False, "why": str(error)}


def _success(verified: Verified, key_given: bool) -> dict[str, object]:
    members = verified._asdict()
    del members["counts"]
    return {
        "ok": True,
        **members,
        "pruned": verified.pruned and verified.pruned._asdict(),
        "key_given": key_given,
        "truncation_checked": verified.level == "anchored",
    }


def _findings(verified: Verified) -> Iterator[str]:
    if verified.receipts:
        yield (
            f"OK: {count(verified.receipts, 'receipt')} in {count(verified.segments, 'segment')}, "
            f"chained and signed by key {', then '.join(verified.keys)}."
        )
    else:
        yield "The log is empty: there was nothing to verify."
    if pruned := verified.pruned:
        yield (
            f"PRUNED: receipts 1 to {pruned.through}, up to {pruned.until}, are gone and were not checked. "
            f"Receipt {pruned.receipt} recorded that at {pruned.time}."
        )
        if pruned.leftover_segments:
            left = count(pruned.leftover_segments, "segment")
            yield f"That pruning has yet to delete {left}. Running `audit prune` again finishes it."
    if verified.checkpoints_too_old:
        yield f"{count(verified.checkpoints_too_old, 'checkpoint')} of pruned receipts could not be checked."
    if verified.recoveries:
        yield f"{count(verified.recoveries, 'torn line')} had been set aside; see the recovery receipts."
    if verified.unfinished_bytes:
        yield (
            f"The last line is unfinished ({count(verified.unfinished_bytes, 'byte')}) and was not checked: "
            "it is being written, or a crash tore it."
        )


def _level(verified: Verified, key_given: bool) -> Iterator[str]:
    if verified.level == "anchored":
        yield (
            f"Level: anchored up to seq {verified.anchored_through}, by "
            f"{count(verified.checkpoints, 'checkpoint')}. Up to there, nothing was changed since."
        )
        if later := verified.last_seq - verified.anchored_through:
            yield f"The key's holder could have cut or rewritten what follows: {count(later, 'receipt')}."
        if not key_given:
            yield (
                "The key came from the log's own folder, so this holds only if no one could replace your "
                "checkpoints. To show who signed them, give your own copy of the key with --key."
            )
        return
    if verified.level == "authentic":
        yield "Level: authentic. The key that you gave vouches for the log, but its holder could rewrite it."
    elif verified.receipts:
        yield (
            "Level: consistent. The key came from the log's own folder. "
            "To rule out a swap of both, give your own copy with --key."
        )
    lack = "with only an empty log's checkpoint" if verified.checkpoints else "without --checkpoint"
    yield f"Truncation was not checked: {lack}, receipts cut from the end would not show."
