"""Refuses arguments that do not fit their tool's schema, where the policy asks for that or has Rego."""

import functools
import json
from typing import TYPE_CHECKING

from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH, MAX_VALUE_LENGTH
from gatewright.gateway.gate.ruling import Refusal
from gatewright.policies import Action, Call, Policy, built_in_tool

if TYPE_CHECKING:
    from gatewright.policies import SchemaChecker, SchemaFault

_PROBLEMS = {"required": "is required, and missing", "additionalProperties": "is not allowed"}


def breach(policy: Policy, action: Action, pins: Pins) -> Refusal | None:
    """Returns a refusal if the arguments do not fit the tool's schema.

    `pins` supplies the definition of a tool that this process has not seen listed.
    """
    call = action.call
    demanded = policy.validates(call)
    if not demanded and not policy.relies_on_types(call):
        return None
    definition = call.definition
    if not definition:
        definition = pins.pinned(call.tool) if call.tool else None
    if definition is None:
        # A client checks the arguments of its own built-in tools.
        if demanded and built_in_tool(call.server, call.tool or "") is None:
            return _unusable("the tool has not been listed. List the server's tools first")
        return None
    schema = definition.get("inputSchema")
    if not isinstance(schema, dict | bool):
        return _unusable("the tool's definition has none") if demanded else None
    fault = _checker().first_fault(schema, call.arguments)
    if fault is None:
        return None
    if fault.unusable:
        return _unusable(fault.unusable)
    problem = _PROBLEMS.get(fault.keyword, f"breaks the schema's `{fault.keyword}`")
    return _refusal(
        f"The arguments do not fit the tool's inputSchema: {_place(fault, call)} {problem}.\n"
        "Correct them and call again."
    )


@functools.cache
def _checker() -> "SchemaChecker":
    from gatewright.policies import SchemaChecker  # most policies never validate

    return SchemaChecker()


def _place(fault: "SchemaFault", call: Call) -> str:
    """Writes the fault's place as a selector. Its names are the agent's text, so secrets are masked."""
    mask = CallMask(call, MAX_SOURCE_LENGTH)
    steps = [step if isinstance(step, int) else mask(step) for step in fault.place]
    parts = (f".{s}" if isinstance(s, str) and s.isidentifier() else f"[{json.dumps(s)}]" for s in steps)
    return f"${''.join(parts)}"[:MAX_VALUE_LENGTH]


def _unusable(cause: str) -> Refusal:
    return _refusal(
        f"The policy asks for the arguments to be checked against the tool's inputSchema, but {cause}.\n"
        "Do not work around it. The user can declare `validate: false` for this tool under `tools:`."
    )


def _refusal(words: str) -> Refusal:
    opening = "Gatewright refused this call, and it did not run.\nRule gatewright/schema: "
    return Refusal(("gatewright/schema",), opening + words)
