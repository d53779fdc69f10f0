"""What a confined program did, as strace saw it."""

from gatewright.sandbox.tracing.events import Event, events
from gatewright.sandbox.tracing.strace import traced

__all__ = ["Event", "events", "traced"]
