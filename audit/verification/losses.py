"""Finds receipts that are gone: by the home's head and checkpoint, and by `loss` receipts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.audit import latest, loss
from gatewright.audit.errors import BadProof, Lost
from gatewright.audit.record import Head
from gatewright.audit.tree.checkpoint import Checkpoint, read_unverified
from gatewright.audit.tree.frontier import Frontier


class Loss(NamedTuple):
    receipt: int  # the seq of the `loss` receipt
    time: str
    why: str
    acknowledged_by: str
    acknowledged_at: str


class LossCheck:
    """Make it before the log is listed, which can then only be longer than what was kept of it."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self.head = latest.read(latest.path_in(home))
        self._checkpoints = _own_checkpoints(home)
        self._checkpoint: Checkpoint | None = None
        self._is_head_found = False
        self._is_checkpoint_found = False
        self._open: list[dict[str, Any]] = []
        self.acknowledged: list[Loss] = []

    def begin(self, log_id: str, start: Head, tree: Frontier) -> None:
        """`start` and `tree` are where the log begins: at its anchor, or empty."""
        self._is_head_found = self.head is None or self.head.seq < start.seq or self.head == start
        self._checkpoint = self._checkpoints.get(log_id)
        self._is_checkpoint_found = self._checkpoint is None or self._checkpoint.size < start.seq
        self.compare(tree)

    @property
    def needs_tree(self) -> bool:
        return not self._is_checkpoint_found

    def compare(self, tree: Frontier) -> None:
        if self._checkpoint and self._checkpoint.size == tree.size:
            self._is_checkpoint_found = self._checkpoint.root == tree.root()

    def see(self, before: int, leaves: list[bytes], receipts: Iterable[dict[str, Any]]) -> None:
        """Takes the leaves that follow seq `before`, and the losses and acknowledgements among them."""
        if self.head and before < self.head.seq <= before + len(leaves):
            self._is_head_found = leaves[self.head.seq - before - 1].hex() == self.head.hash
        for receipt in receipts:
            if receipt["kind"] == loss.KIND:
                self._open.append(receipt)
            else:
                self._acknowledge(receipt)

    def finish(self, last_seq: int) -> None:
        """Raises Lost at a loss that nobody has acknowledged."""
        signed = {
            each["seq"]: f"{each.get('why')} (receipt {each['seq']}, {each['time']})" for each in self._open
        }
        if self.head and not self._is_head_found:
            raise Lost([*signed.values(), loss.describe(self.head.seq, last_seq)], [*signed], self.head.seq)
        if self._checkpoint and not self._is_checkpoint_found and not signed:
            size = self._checkpoint.size
            why = f"{loss.describe(size, last_seq)}, by the checkpoint in {self._home / 'checkpoints'}"
            raise Lost([why], [], size)
        if signed:
            raise Lost([*signed.values()], [*signed], None)

    def finish_without_log(self) -> None:
        """Raises Lost if the home once had one."""
        sizes = [checkpoint.size for checkpoint in self._checkpoints.values()]
        reached = self.head.seq if self.head else max(sizes, default=0)
        if reached:
            raise Lost([loss.describe(reached, 0)], [], reached)

    def _acknowledge(self, receipt: dict[str, Any]) -> None:
        named = receipt.get("losses")
        if not isinstance(named, list):
            return
        principal = str(receipt.get("principal"))
        for each in self._open:
            if each["seq"] in named:
                why = str(each.get("why"))
                self.acknowledged.append(Loss(each["seq"], each["time"], why, principal, receipt["time"]))
        self._open = [each for each in self._open if each["seq"] not in named]


def _own_checkpoints(home: Path) -> dict[str, Checkpoint]:
    """The last that was signed here for each log. A damaged one shows nothing; signing reports it."""
    found = {}
    for path in home.glob("checkpoints/[!.]*.checkpoint"):
        try:
            found[path.stem] = read_unverified(path.read_bytes())
        except BadProof:
            continue
    return found
