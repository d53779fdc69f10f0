"""Drafts a least-privilege policy from the calls in the log.

`usage.py` picks the calls, `needs.py` says what each needed, and `rules.py` and `examples.py` write the rules
and their tests. `carried.py` copies the policy in force. Start at `draft.py`.
"""
