"""The one gate that every door leads to."""

from gateway.gate.gate import Gate, Outcome, Ruling

__all__ = ["Gate", "Outcome", "Ruling"]
