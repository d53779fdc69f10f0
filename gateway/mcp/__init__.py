"""The Model Context Protocol, with no I/O.

- A `Frame` is one line of JSON-RPC from the client or the server. `messages.py` parses it strictly.
- The `Relay` takes frames, has the gate decide each request and inspect each reply, and returns commands.
- A `Command` tells a door what to do: `Send` a frame, `Scan` on a worker, `Report` a fault, or record a
  `CallResult`. So the relay's tests read as transcripts.
- An `Exchange` is a forwarded request that awaits its reply. A hold is one that awaits a person.

Start at `relay.py`.
"""

from gatewright.gateway.mcp.commands import CLIENT, SERVER, Command, Report, Scan, Send, Side
from gatewright.gateway.mcp.lines import Frame, LineSplitter
from gatewright.gateway.mcp.relay import Relay

__all__ = ["CLIENT", "SERVER", "Command", "Frame", "LineSplitter", "Relay", "Report", "Scan", "Send", "Side"]
