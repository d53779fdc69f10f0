"""Receipts: a signed, chained log that many processes share."""

from importlib import import_module
from typing import TYPE_CHECKING

from audit.errors import BadCheckpoint, BadProof, BadRecord, Diverged, LogError, NoLog, Rejected, Unvouched
from audit.log import Log

if TYPE_CHECKING:
    from audit.export.formats import exported
    from audit.index.index import Index
    from audit.index.merging import Merged
    from audit.index.query import Query
    from audit.index.totals import Interruptions, SessionTotals
    from audit.keys.files import first_key_file, read_key
    from audit.keys.succession import log_id
    from audit.keys.vouching import vouched_key
    from audit.reader import Reader, Receipt
    from audit.retention import Removal, prune
    from audit.tree.checkpoint import open_checkpoint
    from audit.tree.proofs import Shown, check_proof
    from audit.tree.proving import prove_consistency, prove_inclusion
    from audit.tree.signing import Signed, sign_checkpoint
    from audit.tree.store import log_size
    from audit.verification.kept import checkpoints_by_log
    from audit.verification.single import verify_receipt
    from audit.verification.whole import Verified, verify

__all__ = [
    "BadCheckpoint",
    "BadProof",
    "BadRecord",
    "Diverged",
    "Index",
    "Interruptions",
    "Log",
    "LogError",
    "Merged",
    "NoLog",
    "Query",
    "Reader",
    "Receipt",
    "Rejected",
    "Removal",
    "SessionTotals",
    "Shown",
    "Signed",
    "Unvouched",
    "Verified",
    "check_proof",
    "checkpoints_by_log",
    "exported",
    "first_key_file",
    "log_id",
    "log_size",
    "open_checkpoint",
    "prove_consistency",
    "prove_inclusion",
    "prune",
    "read_key",
    "sign_checkpoint",
    "verify",
    "verify_receipt",
    "vouched_key",
]

# A hook only appends, and counts its milliseconds.
_LAZY = {
    "open_checkpoint": "tree.checkpoint",
    "read_key": "keys.files",
    "first_key_file": "keys.files",
    "Shown": "tree.proofs",
    "check_proof": "tree.proofs",
    "prove_consistency": "tree.proving",
    "prove_inclusion": "tree.proving",
    "Signed": "tree.signing",
    "sign_checkpoint": "tree.signing",
    "log_size": "tree.store",
    "Index": "index.index",
    "Interruptions": "index.totals",
    "SessionTotals": "index.totals",
    "Query": "index.query",
    "Merged": "index.merging",
    "exported": "export.formats",
    "Reader": "reader",
    "Receipt": "reader",
    "Removal": "retention",
    "Verified": "verification.whole",
    "prune": "retention",
    "checkpoints_by_log": "verification.kept",
    "verify": "verification.whole",
    "verify_receipt": "verification.single",
    "log_id": "keys.succession",
    "vouched_key": "keys.vouching",
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"audit.{_LAZY[name]}"), name)
