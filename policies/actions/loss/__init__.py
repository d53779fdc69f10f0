"""Works out what an action would lose: what exists nowhere else.

- A `Loss` says in words what would go, and a safer way if there is one. An action with any is `destructive`.
- A `Removal` is a local path that is deleted or overwritten. `files.py` asks git (`repository.py`) and the
disk whether it could be brought back. If they cannot say, it is a loss.
- `commands.py` reads other programs' commands by the tables in `families/`, and `tools.py` reads MCP tools.

The shell reader reports git's own commands and wrapped ones: `shell/git.py` and `shell/nested.py`.
"""
