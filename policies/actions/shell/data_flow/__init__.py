"""Follows data through one program: what it prints, and what it sends to other machines."""

from gatewright.policies.actions.shell.data_flow.printing import output_sources, prints_nothing
from gatewright.policies.actions.shell.data_flow.sending import note_outflows
from gatewright.policies.actions.shell.invocation import Invocation


def follow(call: Invocation) -> None:
    """Notes what the program sends, and where its output comes from."""
    note_outflows(call)
    call.sources = output_sources(call)
    call.is_silent = prints_nothing(call)
