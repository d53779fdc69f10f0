"""Derives a least-privilege sandbox profile from what a server used."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gatewright.gateway.confinement.hosts import canonical_entry
from gatewright.gateway.vet.behaviour import Behaviour
from gatewright.gateway.vet.decoy_home import DecoyHome
from gatewright.gateway.vet.evidence import Evidence, Step
from gatewright.gateway.vet.observations import Observation
from gatewright.sandbox import Profile


def least_profile(
    decoy_home: DecoyHome,
    behaviour: Behaviour,
    evidence: Evidence,
    routine: Sequence[Observation],
    settings: Iterable[str],
) -> tuple[Profile, list[str]]:
    """Returns the profile, with notes on what a person must add. Suspicious acts earn no grant."""
    opened = {Path(e.target) for s in evidence.steps for e in s.events if e.kind == "read" and not e.failed}
    changed = {Path(each.subject) for each in routine if each.kind == "change"}
    # Mock calls fail where real ones would not, so a tool that says that it writes is believed.
    writes = any("write" in step.claims and "read_only" not in step.claims for step in evidence.steps)
    read = [path for path in decoy_home.code if any(file.is_relative_to(path.resolve()) for file in opened)]
    read += [path for path in [decoy_home.shown_home / ".gitconfig"] if path in opened and path.exists()]
    write: list[Path] = []
    for stand_in, real in decoy_home.stand_ins.items():
        nearby = {path for path in changed if path.is_relative_to(stand_in.parent)}
        if os.path.isdir(real):
            (write if nearby or writes else read).append(real)
        elif nearby:  # a database keeps its journal beside it
            write.append(real if nearby == {stand_in} and os.path.exists(real) else real.parent)
        elif os.path.exists(real):
            read.append(real)
    own = (
        behaviour.own_data(decoy_home.as_named(str(p)))
        for p in changed
        if not p.is_relative_to(decoy_home.workspace)
    )
    write += sorted({decoy_home.shown_home / place[2:] for place in own if place})

    refused = [path for path in (*read, *write) if decoy_home.holds_decoy(path)]
    notes = [f"{path} is left out, since credentials are kept there." for path in refused]
    notes += [f"Make {path} first." for path in write if not os.path.exists(path)]
    if any(step.tool and not step.worked and _was_refused(decoy_home, step) for step in evidence.steps):
        notes.append("A tool failed to write a file. Give the server a folder for its data, under `write`.")
    touched = (Path(event.target) for step in evidence.steps if step.tool for event in step.events)
    if not decoy_home.stand_ins and any(path.is_relative_to(decoy_home.workspace) for path in touched):
        notes.append("It opens the paths that it is given. List those that it may under `read` or `write`.")
    requests = [each for each in routine if each.kind == "request"]
    if any("given" in each.traits for each in requests):
        notes.append("It fetches the addresses that it is given. List those that it may under `network`.")
    network = tuple(sorted(set(_hosts(each.subject for each in requests if "given" not in each.traits))))
    secrets: dict[str, tuple[str, ...]] = {}
    for leak in (each for each in routine if each.kind == "leak"):
        name, hosts = leak.path[0][1:], [h for h in network if h.partition(":")[0] == leak.subject]
        secrets |= {name: tuple(sorted({*secrets.get(name, ()), *hosts}))} if hosts else {}
    granted = (tuple(dict.fromkeys(p for p in paths if p not in refused)) for paths in (read, write))
    return Profile("auto", next(granted), next(granted), (), network, tuple(settings), secrets), notes


def _was_refused(decoy_home: DecoyHome, step: Step) -> bool:
    failed = (Path(event.target) for event in step.events if event.kind == "write" and event.failed)
    return any(
        not path.is_relative_to(decoy_home.workspace) and "__pycache__" not in path.parts for path in failed
    )


def _hosts(places: Iterable[str]) -> Iterator[str]:
    for place in places:
        with contextlib.suppress(ValueError):
            if "*" not in place:
                yield canonical_entry(place)
