"""Pins skills and instruction files, whose text otherwise counts as the user's.

- `discovery.py` finds the files that clients load.
- `authors.py` tells the user's own edit from another change.
- `pins.py` keeps them beside the tools' pins, so the same commands show and accept a change.
- `guard.py` has a session read a *held* file as a stranger's text.
"""
