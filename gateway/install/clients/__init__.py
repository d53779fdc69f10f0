"""Finds the agent clients on this machine, and edits their settings.

- A *client* is one entry in `known_clients.py`. `discovery.py` finds its settings files.
- *Wrapping* puts `gatewright run` before a server's command (`wrapping.py`). `hooks.py` adds the hooks, and
  `codex_trust.py` and `gemini_extension.py` add what those clients need before they run them.
- A *plan* is the edit to one file, worked out without writing (`plans.py`). `applying.py` writes it.
- A *document* is a JSON or TOML file, edited so that its comments, layout and encoding stay (`document.py`).
- An *original* is the copy from which `uninstall` restores a file (`originals.py`, `restoring.py`).

Start at `plans.py`.
"""
