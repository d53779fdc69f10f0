"""The receipt log: signed, hash-chained records that many processes append to.

- A *receipt* is one line of canonical JSON, signed, with the hash of the line before it (`record`).
- A *segment* is one file of receipts (`segments`). Pruned segments leave a signed *anchor* (`retention`).
- The latest *head* is kept apart (`latest`). A log that falls short of it goes on from a signed `loss`.
- A *checkpoint* is a signed Merkle root. Kept elsewhere, it shows a rewritten or truncated log (`tree`).

Start at `log.Log.append` for writing, and `verification.whole_log.verify` for checking. `reader` and `index`
read receipts without checking them, and `export` converts them.
"""

from typing import TYPE_CHECKING

from gatewright._exports import lazy_exports
from gatewright.audit.digester import Digester
from gatewright.audit.errors import (
    IF_DISK_FULL,
    BadCheckpoint,
    BadProof,
    BadRecord,
    Diverged,
    LogError,
    Lost,
    NoLog,
    Rejected,
    Stranded,
    Unvouched,
    unusable_log,
)
from gatewright.audit.log import Log

# The rest is imported on first use, which keeps a hook's start short.
if TYPE_CHECKING:
    from gatewright.audit.anchor import read_anchor
    from gatewright.audit.atomic import create_once, make_folder, publish, replace_file
    from gatewright.audit.copying.copy import Copy, as_line
    from gatewright.audit.copying.source import Bookmark, LogLine, lines_from
    from gatewright.audit.ed25519 import SigningKey
    from gatewright.audit.export.formats import exported
    from gatewright.audit.index.index import Index
    from gatewright.audit.index.losses import refresh_and_find_losses
    from gatewright.audit.index.merging import Merged
    from gatewright.audit.index.query import Query
    from gatewright.audit.index.totals import Interruptions, SessionTotals
    from gatewright.audit.keys.files import first_key_file, read_key
    from gatewright.audit.keys.store import has_secret, public_keys
    from gatewright.audit.keys.succession import log_id
    from gatewright.audit.keys.vouching import public_pem, vouch, vouched_key, voucher_for
    from gatewright.audit.litter import is_litter
    from gatewright.audit.lock import locked
    from gatewright.audit.reader import Reader, Receipt
    from gatewright.audit.record import MAX_LINE_BYTES, leaf_hash
    from gatewright.audit.recovery import Damage, diagnose, recover
    from gatewright.audit.retention import Removal, prune
    from gatewright.audit.segments import has_log
    from gatewright.audit.tree.checkpoint import open_checkpoint
    from gatewright.audit.tree.proofs import VerifiedProof, check_proof
    from gatewright.audit.tree.proving import prove_consistency, prove_inclusion
    from gatewright.audit.tree.signing import SignedCheckpoint, sign_checkpoint
    from gatewright.audit.tree.store import log_size
    from gatewright.audit.verification.checkpoints import checkpoints_by_log
    from gatewright.audit.verification.single_receipt import verify_receipt
    from gatewright.audit.verification.whole_log import Verified, verify
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "anchor": "read_anchor",
            "atomic": "create_once make_folder publish replace_file",
            "copying.copy": "Copy as_line",
            "copying.source": "Bookmark LogLine lines_from",
            "ed25519": "SigningKey",
            "export.formats": "exported",
            "index.index": "Index",
            "index.merging": "Merged",
            "index.losses": "refresh_and_find_losses",
            "index.query": "Query",
            "index.totals": "Interruptions SessionTotals",
            "keys.files": "first_key_file read_key",
            "keys.store": "has_secret public_keys",
            "keys.succession": "log_id",
            "keys.vouching": "public_pem vouch vouched_key voucher_for",
            "litter": "is_litter",
            "lock": "locked",
            "reader": "Reader Receipt",
            "record": "MAX_LINE_BYTES leaf_hash",
            "recovery": "Damage diagnose recover",
            "retention": "Removal prune",
            "segments": "has_log",
            "tree.checkpoint": "open_checkpoint",
            "tree.proofs": "VerifiedProof check_proof",
            "tree.proving": "prove_consistency prove_inclusion",
            "tree.signing": "SignedCheckpoint sign_checkpoint",
            "tree.store": "log_size",
            "verification.checkpoints": "checkpoints_by_log",
            "verification.single_receipt": "verify_receipt",
            "verification.whole_log": "Verified verify",
        },
    )
