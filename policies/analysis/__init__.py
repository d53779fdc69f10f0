"""Reasons about every call at once: proofs, differences between policies, and idle rules.

clingo picks a call symbolically (`calls.lp`), and `verdict.lp` judges it, as it does real ones. Each
question is asked twice. Outlines cover all that a tool could do, so finding nothing among them is a proof.
Drafts are calls that can really be written down, so what is found among them can be run through the gate.
"""
