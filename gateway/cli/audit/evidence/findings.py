"""Verifies one log, and reports the result as text and as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.audit import BadCheckpoint, BadRecord, LogError, Lost, NoLog, Verified, verify
from gatewright.gateway.cli.audit.evidence.replaying import Replayed, Replaying
from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.cli.output.verify_progress import progress


class Report(NamedTuple):
    members: dict[str, Any]  # `ok` among them
    lines: list[str]


def failed(error: LogError) -> Report:
    return Report(_failure(error), [f"FAILED: {error}"])


def report(home: Path, key: Path | None, checkpoints: Sequence[Path], replaying: Replaying | None) -> Report:
    """Raises LogError if the log could not be checked."""
    try:
        with progress() as draw:
            verified = verify(home, key=key, checkpoints=checkpoints, check=replaying, progress=draw)
    except (BadRecord, BadCheckpoint, Lost, NoLog) as error:
        return failed(error)
    members, lines = (
        _success(verified, key is not None),
        [*_findings(verified), *_level(verified, key is not None)],
    )
    if replaying:
        replayed = Replayed(verified.counts)
        return Report(members | replayed.members(), [*lines, *replayed.lines()])
    return Report(members, lines)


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
        "losses": [each._asdict() for each in verified.losses],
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
    for loss in verified.losses:
        yield (
            f"LOST: {loss.why}. Receipt {loss.receipt} recorded that at {loss.time}, "
            f"and {loss.acknowledged_by} signed for it at {loss.acknowledged_at}."
        )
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
    if verified.head_checked:
        yield (
            "The log reaches the head that this home keeps. "
            "To rule out a cut of both, give a checkpoint from elsewhere with --checkpoint."
        )
        return
    lack = "with only an empty log's checkpoint" if verified.checkpoints else "without --checkpoint"
    yield f"Truncation was not checked: {lack}, receipts cut from the end would not show."
