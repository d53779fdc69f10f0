"""The hook door: a client runs `gatewright hook` before and after each tool, and on each prompt.

`caller.py` passes the event to the resident process, where `resident.py` takes it. If that fails,
`supervisor.py` has a child do the work. Either way `door.py` takes it through the gate, and `replies.py` says
what the client is told when something fails. Each client has a module that translates its events.
"""

CLIENT_WAIT_SECONDS = 60
"""How long clients are told to wait for the hook. Some then let the tool run, so it gives up sooner."""

DECIDING_SECONDS = 12.0
SCANNING_SECONDS = 40.0
