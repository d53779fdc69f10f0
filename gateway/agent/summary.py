"""What a run did: the files that it changed, the hosts that it reached, and what was refused."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gatewright.audit import LogError, Merged, Query
from gatewright.gateway.storage.snapshots import restoring
from gatewright.gateway.storage.snapshots.history import History, Snapshot
from gatewright.gateway.storage.snapshots.object_store import SnapshotError
from gatewright.gateway.system import diagnostics, settings

EGRESS_SERVER = "network"  # what policies and receipts call the sandbox's traffic

MAX_NAMED = 5
MAX_TARGET_LENGTH = 60
SNAPSHOT_SECONDS = 60.0


class Summary:
    """Make it before the run. It takes the snapshot that undoes it."""

    def __init__(self, program: str, session: str, project: Path) -> None:
        self._session = session
        self._history = History(settings.home_path().resolve(), str(project))
        self._start: Snapshot | None = None
        self._fault = self._history.why_skipped() if _keeps_snapshots() else "GATEWRIGHT_UNDO is off"
        if self._fault:
            return
        try:
            with self._history.store.locked(SNAPSHOT_SECONDS):
                self._start = self._history.mark_start(f"gatewright agent {program}")
        except SnapshotError as error:
            self._fault = str(error)
            diagnostics.warn("no snapshot was taken, so `undo` will not cover this run", cause=error)

    def rows(self) -> list[tuple[str, str]]:
        changes = self._changes()
        rows = [("Files", _changed(changes) if changes else f"not known, since {self._fault}")]
        try:
            rows += self._from_receipts()
        except LogError as error:
            rows.append(("Log", str(error)))
        if changes and changes.paths:
            rows.append(("Undo", f"gatewright undo restore {changes.snapshot.id}"))
        return rows

    def _changes(self) -> restoring.Plan | None:
        if self._start is None:
            return None
        try:
            with self._history.store.locked(SNAPSHOT_SECONDS):
                return restoring.plan(self._history, self._start.id)
        except SnapshotError as error:
            self._fault = f"{error} (`gatewright undo restore {self._start.id}` goes back to the start)"
            return None

    def _from_receipts(self) -> Iterator[tuple[str, str]]:
        hosts: Counter[str] = Counter()
        refused: Counter[str] = Counter()
        requests: dict[int, str] = {}
        for _, receipt in Merged(Query(session=self._session)).read([settings.home_path()]):
            fields = receipt.fields
            if receipt.kind == "model":
                hosts[_authority(fields["url"])] += 1
            elif receipt.kind == "result" and fields["outcome"] != "error" and fields["decision"] in requests:
                hosts[requests.pop(fields["decision"])] += 1
            elif receipt.kind == "decision" and fields["verdict"] == "allow":
                if _is_request(fields):
                    requests[receipt.seq] = _host(fields)
            elif receipt.kind == "decision" and "gatewright/model" not in fields["rules"]:
                refused[f"{_subject(fields)} ({', '.join(fields['rules'])})"] += 1

        yield "Hosts", _listed(host for host, _ in hosts.most_common()) or "none"
        lines = [what + (f", {times} times" if times > 1 else "") for what, times in refused.most_common()]
        if len(lines) > MAX_NAMED:
            lines[MAX_NAMED:] = [f"and {len(lines) - MAX_NAMED:,} more"]
        for number, line in enumerate(lines or ["nothing"]):
            yield "" if number else "Refused", line
        yield "Log", f"gatewright audit log --session {self._session}"


def _keeps_snapshots() -> bool:
    return settings.switch("GATEWRIGHT_UNDO", default=True)


def _changed(plan: restoring.Plan) -> str:
    """A plan leads back, so what it would remove was added."""
    kinds = {"changed": plan.changed, "added": plan.extra, "deleted": plan.missing}
    counts = ", ".join(f"{len(names):,} {verb}" for verb, names in kinds.items() if names)
    return f"{counts}: {_listed(sorted(plan.paths))}" if counts else "none changed"


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - MAX_NAMED:,} more" if len(every) > MAX_NAMED else ""
    return ", ".join(every[:MAX_NAMED]) + more


def _is_request(decision: dict[str, Any]) -> bool:
    return decision["server"] == EGRESS_SERVER and str(decision["tool"]).startswith("http:")


def _host(decision: dict[str, Any]) -> str:
    """A long URL is recorded as a digest."""
    url = decision["action"]["arguments"].get("url")
    return _authority(url) if isinstance(url, str) else _target(decision)


def _authority(url: str) -> str:
    return url.partition("://")[2].partition("/")[0][:MAX_TARGET_LENGTH]


def _subject(decision: dict[str, Any]) -> str:
    if _is_request(decision):
        return _host(decision)
    return f"{decision['tool'] or decision['method']} {_target(decision)}".strip()


def _target(decision: dict[str, Any]) -> str:
    """A receipt lists first the effect that a rule caught."""
    for effect in decision["action"]["effects"]:
        for key in ("command", "path", "host", "to", "table"):
            if key in effect:
                return str(effect[key])[:MAX_TARGET_LENGTH]
    return ""
