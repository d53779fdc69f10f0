"""The one gate that every door leads to."""

from gateway.gate.gate import Gate
from gateway.gate.review import Review
from gateway.gate.ruling import Outcome, Ruling
from gateway.gate.scanning import Passage

__all__ = ["Gate", "Outcome", "Passage", "Review", "Ruling"]
