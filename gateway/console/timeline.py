"""Lays a session out as a timeline: a step for each call, and a lane for each label."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gatewright.gateway.console.entries import FLOW_FLAGS, Entry
from gatewright.gateway.console.positions import Position
from gatewright.policies import LABELS


class Step(NamedTuple):
    entry: Entry
    held: frozenset[str]  # the labels that reach it from above
    kept: frozenset[str]  # those that go on below it
    brought: list[str]
    appeared: list[str]  # new here, though no result says that it brought them
    causes: Collection[str]  # the labels and flow flags that stopped it

    @property
    def stopped_by(self) -> list[str]:
        return [name for name in self.causes if name in LABELS]

    @property
    def carried(self) -> list[str]:
        """The lanes of its flow flags. The log does not say which result in a lane the call drew on."""
        return [label for flag, label in FLOW_FLAGS.items() if flag in self.causes and label in self.held]


def steps(entries: Sequence[Entry], causes: Mapping[Position, Collection[str]]) -> list[Step]:
    """`entries` are oldest first. `causes` has what stopped a call."""
    found: list[Step] = []
    since: dict[str, Entry] = {}  # each label in force, and the receipt by which it had come
    for entry in entries:
        appeared = []
        if (labels := entry.labels) is not None:
            appeared = [label for label in labels if found and label not in since]
            # A call may be decided while an earlier one runs. That one's labels are still on their way.
            coming = {label: by for label, by in since.items() if by.follows(entry)}
            since = dict.fromkeys(labels, entry) | coming
        held = frozenset(since)
        since = {} if entry.kind == "reset" else since | entry.brought
        found.append(
            Step(entry, held, frozenset(since), [*entry.brought], appeared, causes.get(entry.place, ()))
        )
    return found


def lanes(drawn: Sequence[Step]) -> list[str]:
    return [label for label in LABELS if any(label in step.held | step.kept for step in drawn)]
