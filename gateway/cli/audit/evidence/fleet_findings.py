"""Verifies each log of a fleet, reports the logs that are missing, and sums up."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from gatewright.audit import BadCheckpoint, LogError, checkpoints_by_log
from gatewright.errors import UsageError
from gatewright.gateway.cli.audit.evidence import findings, trust
from gatewright.gateway.cli.audit.evidence.findings import Report
from gatewright.gateway.cli.audit.evidence.replaying import Replaying
from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.storage.fleet.chain import Chain

_LEVELS = ("consistent", "authentic", "anchored")


def reports(
    key: Path | None, checkpoints: Sequence[Path], lost: Collection[str], *, replay: bool
) -> Iterator[Report]:
    found: list[Report] = []
    with trust.rereadable(key) as trusted:
        try:
            kept = checkpoints_by_log(checkpoints)  # before the logs, which only grow meanwhile
            chains = replicas.listed(recheck=True)
        except BadCheckpoint as error:
            yield findings.failed(error)
            return
        except UsageError as error:
            why = f"the fleet was not verified: {error}"
            yield Report({"ok": False, "why": why}, [f"FAILED: {why}"])
            return
        for chain in chains:
            others = replicas.others(chain, chains)
            replaying = Replaying(chain.home, others, chain.is_laptop) if replay else None
            found.append(
                _with_standing(chain, _checked(chain, trusted, kept.pop(chain.id, []), replaying), lost)
            )
            yield found[-1]
    for log, files in kept.items():
        why = "its log is not in the database: it was deleted, was never shipped, or is not of this fleet"
        members, lines = findings.failed(BadCheckpoint(files[-1], why))
        found.append(
            Report({"replica": None, "log": log, "standing": "missing", **members}, _under(log, lines))
        )
        yield found[-1]
    yield _summary(found, replay=replay)


def _checked(chain: Chain, key: Path | None, kept: Sequence[Path], replaying: Replaying | None) -> Report:
    """Whatever keeps one log from being checked fails it, and the rest are still checked."""
    try:
        return findings.report(chain.home, key and trust.key_for(chain.home, key), kept, replaying)
    except LogError as error:
        return findings.failed(error)


def _with_standing(chain: Chain, report: Report, lost: Collection[str]) -> Report:
    standing, faults, notes = replicas.standing(chain), list(chain.faults), []
    if standing != "stopped":
        notes = [
            f"A gateway that opened at seq {run.seq} ({run.time}) never closed. Another has shipped since."
            for run in chain.stopped[-3:]
        ]
    elif (end := report.members.get("last_seq")) is not None:
        stop = f"the log stops at seq {end} without a closing record, so receipts after that may be lost"
        if f"{chain.id}-{end}" in lost:
            notes = [f"Accepted: {stop}."]
        else:
            faults.append(
                f"{stop}. Start a gateway on its disk to ship them, "
                f"or accept the loss with --lost {chain.id}-{end}"
            )
    members = (
        replicas.members(chain) | {"standing": standing, "unclosed": len(chain.stopped)} | report.members
    )
    if faults:
        members |= {"ok": False, "why": members.get("why", faults[0]), "faults": faults}
    lines = [*report.lines, *notes, *(f"FAILED: {fault.removesuffix('.')}." for fault in faults)]
    return Report(members, _under(f"{replicas.title(chain)}: {standing}", lines))


def _under(heading: str, lines: Sequence[str]) -> list[str]:
    return [f"Log of {heading}", *(f"  {line}" for line in lines), ""]


def _summary(found: Sequence[Report], *, replay: bool) -> Report:
    rows = [report.members for report in found]
    failed, standings = (
        [row["log"] for row in rows if not row["ok"]],
        Counter(row["standing"] for row in rows),
    )
    summed = ("receipts", "replayed", "not_replayed") if replay else ("receipts",)
    sums = {name: sum(row.get(name, 0) for row in rows) for name in summed}
    members = {"ok": bool(rows) and not failed, "logs": len(rows), "failed": failed, **sums}
    members |= {standing: standings[standing] for standing in ("running", "closed", "stopped", "missing")}
    if not members["ok"]:
        why = f"{len(failed):,} of {count(len(rows), 'log')} did not verify." if rows else replicas.NO_CHAINS
        return Report(members | {"why": why}, [f"FAILED: {why}"])
    level = min((row["level"] for row in rows), key=_LEVELS.index)
    how = ", ".join(f"{number:,} {standing}" for standing, number in sorted(standings.items()))
    lines = [
        f"OK: {count(sums['receipts'], 'receipt')} in {count(len(rows), 'log')} ({how}). Level: {level}."
    ]
    if replay:
        lines.append(f"Replayed {count(sums['replayed'], 'decision')} in all.")
    if level != "anchored":
        lines.append("A log with no checkpoint could have been deleted whole, and would not show.")
    return Report(members | {"level": level}, lines)
