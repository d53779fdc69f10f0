"""Shared by the commands that verify and prove: reading keys and proofs, and reporting what was found."""
