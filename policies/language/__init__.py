"""Loads policy files, and reports each mistake with its file and line.

*Sources* are the files as they were read. Each is parsed to a tree of *nodes* that keep their line numbers.
A policy and all that it extends become a *rulebook*, which is all that the rest of the package sees.

Start with `rules.py` for the result, then `loader.py`. Most other files read one key of a policy.
"""
