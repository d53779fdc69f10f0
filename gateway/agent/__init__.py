"""Runs a whole agent client in a sandbox, with its hooks and servers behind the gate outside.

- Each run has a throwaway `home`. `clients/` fill it with read-only copies of the user's settings, with our
  hooks in them. Only the project's `history` comes back out.
- `inside.py` stands in for `gatewright` there. It passes events and MCP frames to `gate_socket`, which starts
  the usual doors with a policy, a `session` and an environment that were fixed outside.

Start reading at `run.py`.
"""
