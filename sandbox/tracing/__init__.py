"""Reports what a confined program did, as strace saw it.

Start at `strace`, which wraps the command. `lines` parses its output, and `events` interprets the calls.
"""

from gatewright.sandbox.tracing.events import Event, events
from gatewright.sandbox.tracing.strace import traced

__all__ = ["Event", "events", "traced"]
