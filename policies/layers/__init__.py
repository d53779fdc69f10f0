"""Puts a user's policy together with those of their organisation, their team and their project.

A *layer* is a policy file that applies without being named. The organisation's and the team's lie beneath the
user's policy, which can make exceptions to all but their *locked* rules. A project's lies on top, and can
only tighten. All become one rulebook, so a layered policy is archived, replayed and proved like any other.

`files.py` finds the layers and `stack.py` loads them. Start with `stack.py`.
"""
