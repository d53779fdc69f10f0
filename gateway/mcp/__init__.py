"""The Model Context Protocol, with no I/O: frames go in, and commands for a door come out."""

from gateway.mcp.commands import CLIENT, SERVER, Command, Conclude, Report, Scan, Send, Side
from gateway.mcp.lines import Frame, LineSplitter
from gateway.mcp.relay import Judge, Relay

__all__ = [
    "CLIENT",
    "SERVER",
    "Command",
    "Conclude",
    "Frame",
    "Judge",
    "LineSplitter",
    "Relay",
    "Report",
    "Scan",
    "Send",
    "Side",
]
