"""The one gate that every door leads to."""

from gatewright.gateway.gate.gate import Gate
from gatewright.gateway.gate.review import Review
from gatewright.gateway.gate.ruling import Outcome, Ruling
from gatewright.gateway.gate.scanning import Passage

__all__ = ["Gate", "Outcome", "Passage", "Review", "Ruling"]
