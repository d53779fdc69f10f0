"""The Model Context Protocol, with no I/O: frames go in, and commands for a door come out."""

from gatewright.gateway.mcp.commands import CLIENT, SERVER, Command, RecordResult, Report, Scan, Send, Side
from gatewright.gateway.mcp.lines import Frame, LineSplitter
from gatewright.gateway.mcp.relay import Judge, Relay

__all__ = [
    "CLIENT",
    "SERVER",
    "Command",
    "Frame",
    "Judge",
    "LineSplitter",
    "RecordResult",
    "Relay",
    "Report",
    "Scan",
    "Send",
    "Side",
]
