"""Verifies a log: signatures, the hash chain, key rotations, pruning and checkpoints.

Start at `whole_log.verify`. `lineage` says which key must have signed each receipt, `batches` and `workers`
check lines in parallel, and `checkpoints` compares the tree. `single_receipt` checks one receipt alone.
"""
