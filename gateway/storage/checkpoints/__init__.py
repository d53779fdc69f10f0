"""Sends signed checkpoints to a place that this machine cannot rewrite.

Start at `schedule`, which says when. `sending` makes one attempt, to one of the `destinations`.
"""

VARIABLE = "GATEWRIGHT_CHECKPOINT_TO"
