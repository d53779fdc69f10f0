"""What a confined program did, as strace saw it."""

from sandbox.tracing.events import Event, events
from sandbox.tracing.strace import traced

__all__ = ["Event", "events", "traced"]
