"""Refuses arguments that do not fit their tool's schema, where the policy asks for that or has Rego."""

import functools
import json
from typing import TYPE_CHECKING

from gateway.gate.masking import CallMask
from gateway.gate.pins import Pins
from gateway.gate.records import LONGEST_SOURCE, LONGEST_VALUE
from gateway.gate.ruling import Obstacle
from policies import Action, Call, Policy
from policies.language.clients import built_in
from policies.schemas.plain import plainly_fits

if TYPE_CHECKING:
    from policies.schemas.checker import Fault, SchemaChecker

_PROBLEMS = {"required": "is required, and missing", "additionalProperties": "is not allowed"}


def breach(policy: Policy, action: Action, pins: Pins) -> Obstacle | None:
    """`pins` supplies the definition of a tool that this process has not seen listed."""
    demanded = policy.validates(call := action.call)
    if not demanded and not policy.relies_on_types(call):
        return None
    definition = call.definition or (pins.pinned(call.tool) if call.tool else None)
    if definition is None:
        demanded = demanded and built_in(call.server, call.tool or "") is None  # its client checks those
        return _unusable("the tool has not been listed. List the server's tools first") if demanded else None
    if not isinstance(schema := definition.get("inputSchema"), dict | bool):
        return _unusable("the tool's definition has none") if demanded else None
    if plainly_fits(schema, call.arguments):
        return None
    if (fault := _checker().first_fault(schema, call.arguments)) is None:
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
    from policies.schemas.checker import SchemaChecker  # most policies never validate

    return SchemaChecker()


def _place(fault: "Fault", call: Call) -> str:
    """As a selector. The names in it are the agent's own text, and may be secrets."""
    mask = CallMask(call.arguments, LONGEST_SOURCE)
    steps = [step if isinstance(step, int) else mask(step) for step in fault.place]
    parts = (f".{s}" if isinstance(s, str) and s.isidentifier() else f"[{json.dumps(s)}]" for s in steps)
    return f"${''.join(parts)}"[:LONGEST_VALUE]


def _unusable(cause: str) -> Obstacle:
    return _refusal(
        f"The policy asks for the arguments to be checked against the tool's inputSchema, but {cause}.\n"
        "Do not work around it. The user can declare `validate: false` for this tool under `tools:`."
    )


def _refusal(words: str) -> Obstacle:
    opening = "Gatewright refused this call, and it did not run.\nRule gatewright/schema: "
    return Obstacle(("gatewright/schema",), opening + words)
