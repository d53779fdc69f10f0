"""Tools for a policy's author that need no server. The `policy` and `audit` commands call them.

- A *rehearsal* runs made-up calls through the real gate (`rehearsal.py`). Policy tests (`testing.py`),
  `policy explain` (`reasons.py`) and the model checker's counterexamples (`counterexamples.py`) use one.
- *Reproduction* derives a recorded verdict again from its archived policy (`reproduction.py`).
- *Replay* asks what another policy would have decided (`replay.py`). It reads the log as calls
  (`history.py`). Receipts mask secrets, so its answer may be "unknown" (`partial_evaluation.py`).
- `suggestion/` drafts a policy from the log, and `lookup/` lets an agent query its own receipts.

Start at `testing.py`, then `replay.py`.
"""
