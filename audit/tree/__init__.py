"""The RFC 6962 tree over the receipts: its checkpoints and its proofs."""
