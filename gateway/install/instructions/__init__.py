"""Examines skills, plugins, subagents and instruction files, for `scan --installed`.

`commands.py` takes the commands out of a file, and `examination.py` has the policy judge them.
"""
