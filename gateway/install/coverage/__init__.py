"""Works out what is really protected on this machine. `install` and `doctor` both report from it.

- An *agent* is a client that `install` knows, or another that it can only name (`other_agents.py`).
- A *gap* is a reason why an agent's hook will not run, with its fix. The hook may be missing (`entries.py`),
  or turned off in one of the client's *layers* of settings (`switches/`, `layers.py`).
- A server is protected if it is wrapped, or if its client's hook has no gap. `plugins.py` finds those that
  cannot be wrapped.
- A client's own history shows whether it has run without the hook (`history.py`).

Start at `survey.py`.
"""
