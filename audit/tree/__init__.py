"""The RFC 6962 Merkle tree over the receipts, with its checkpoints and proofs.

A *checkpoint* signs the tree's size and root. An *inclusion proof* shows that a receipt is in a checkpoint,
and a *consistency proof* that one checkpoint extends another.

Start at `signing`. `proving` makes proofs, `proofs` checks them, and `store` gives the hash of any subtree.
"""
