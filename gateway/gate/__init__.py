"""The gate decides calls and inspects their results. Every door leads to it.

- A `Call` goes to `Gate.decide`, which signs a receipt and returns a `Ruling`: allow, ask or deny.
- What comes back goes to `Gate.inspect`. The `Inspection` scans it for prompt injection and secrets, and
  gives a `Review`: what the model may see.
- `Gate.record_result` signs how the call ended.
- `taint/` remembers what a session has read, which becomes facts about its later calls.
- `Gates` opens the policy, log, state and scanner of a process, which all of its gates share.

Start at `gate.py`.
"""

from gatewright.gateway.gate.faults import cause_of, report_fault
from gatewright.gateway.gate.gate import Gate
from gatewright.gateway.gate.inspection import Content, Inspection
from gatewright.gateway.gate.review import Review
from gatewright.gateway.gate.ruling import CallResult, HostQuestion, Outcome, Refusal, Restriction, Ruling
from gatewright.gateway.gate.scanning import Passage

__all__ = [
    "CallResult",
    "Content",
    "Gate",
    "HostQuestion",
    "Inspection",
    "Outcome",
    "Passage",
    "Refusal",
    "Restriction",
    "Review",
    "Ruling",
    "cause_of",
    "report_fault",
]
