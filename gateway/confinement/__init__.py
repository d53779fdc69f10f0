"""Runs programs in sandboxes. `gatewright.sandbox` confines; this package says what it may grant.

- A *profile* is the file in which a person grants paths, hosts and limits (`profiles.py`).
- A *job* is a profile and a command, ready for a back end (`jobs.py`).
- *Frozen* paths are Gatewright's own controls, read-only whatever the profile says (`frozen.py`).
- *Startup files* make something run later, outside. Those that a command makes are set aside
  (`startup_files.py`, `repositories.py`, `set_aside.py`).
- A command in the *foreground* has signals and a terminal (`foreground.py`, `pseudo_terminal.py`).
- A *stage* holds a sandbox's writes until a person commits or discards them (`stages.py`, `review.py`).

Start at `jobs.py`.
"""
