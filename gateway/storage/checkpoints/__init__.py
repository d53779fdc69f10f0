"""Sending checkpoints to a place that this machine cannot rewrite."""

VARIABLE = "GATEWRIGHT_CHECKPOINT_TO"
