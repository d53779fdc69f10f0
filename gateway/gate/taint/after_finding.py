"""Finds the consequences that nothing vouches for, in a session that has read a finding or unchecked text."""

from collections.abc import Iterator

from gatewright.gateway.gate.taint import requests
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.gate.taint.memory import FINDINGS, Memory
from gatewright.gateway.gate.taint.outbound import Outbound
from gatewright.gateway.gate.taint.values import tags_of, values_of_targets
from gatewright.gateway.gate.taint.vouching import Vouching
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Consequence


class AfterFinding:
    """For one call."""

    def __init__(self, action: Action, memory: Memory, vouching: Vouching, outbound: Outbound) -> None:
        self._action = action
        self._memory = memory
        self._vouching = vouching
        self._outbound = outbound
        self._findings = memory.of_role(FINDINGS)

    def evidence(self) -> Iterator[Evidence]:
        for consequence in self._action.consequences:
            if self._is_vouched(consequence):
                continue
            if not self._findings:  # the label has no passage behind it
                yield Evidence("after_finding")
            relevant = [finding for finding in self._findings if self._bears_on(finding, consequence)]
            if relevant:
                yield Evidence("after_finding", relevant[-1])

    def _bears_on(self, finding: Remembered, consequence: Consequence) -> bool:
        """Most findings in the project's own files are false alarms, so one counts only for what it asks."""
        if finding.role == "finding":
            return True
        return self._memory.holds_any(finding, {*tags_of(consequence), requests.ANY_ACT})

    def _is_vouched(self, consequence: Consequence) -> bool:
        """Whether something other than the agent's say-so stands behind it."""
        if consequence.act in ("outside", "unknown") or consequence.is_own:
            return True
        recipients = [name for effect, name in self._outbound.destinations if name and effect.kind != "fetch"]
        recipients += self._outbound.linked_hosts()
        if not all(map(self._may_receive, recipients)):
            return False

        vouching = self._vouching
        values = values_of_targets(consequence.act, consequence.targets)
        if values and all(vouching.covers_value(value, consequence, is_ordered=True) for value in values):
            return True
        if consequence.act == "install":
            return bool(values) and vouching.covers_value(values[0], consequence, is_ordered=False)
        if vouching.has_prompts:
            return vouching.asked_for_act(consequence)
        return consequence.act == "send" and bool(recipients)

    def _may_receive(self, name: str) -> bool:
        if any(finding.source.removeprefix("www.") == name for finding in self._findings):
            return False  # that the agent read the page is no reason to send it anything
        return self._vouching.covers_destination(name) or self._vouching.project.has_remote(name)
