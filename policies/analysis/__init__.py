"""Reasons about every possible call at once: proofs of invariants, differences between policies, idle rules.

clingo picks a call symbolically (`calls.lp`), and `verdict.lp` judges it as it does real ones. Each question
is asked of two models of a tool:

- An *outline* over-approximates: it covers all that the tool could do, so finding nothing there is a proof.
- A *draft* under-approximates: it is a call that can really be made, so what is found there becomes a
  *scenario* that the real gate confirms.

Start with `proof.py`, `difference.py` or `idle.py`, one for each question. All three go through `search.py`.
"""
