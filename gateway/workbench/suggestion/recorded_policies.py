"""Finds the policies that calls ran under, where they restrict more than the one that is being narrowed."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gatewright.gateway.gate.archive import archive_path
from gatewright.policies import RESERVED, Document, Policy, PolicyError, parse_yaml

# These restrict without an id, so only the text shows them.
_NAMELESS = frozenset(
    {"findings", "validate", "changed_tools", "signed_tools", "false_claims", "asp", "rego"}
)


class _Source(Struct, frozen=True):
    text: str | None


class _Archive(Document, frozen=True):
    sources: tuple[_Source, ...]  # the policy's own file first

    @property
    def text(self) -> str:
        return (self.sources[0].text or "") if self.sources else ""

    def restrictions(self) -> set[str]:
        ids = {
            id for id, rule in self.rules.items() if rule.verdict != "allow" and not id.startswith(RESERVED)
        }
        keys = {key.lower() for key in parse_yaml(self.text, Path("the archive")).mapping("a policy")}
        if "_default(allow)" not in self.enforced.asp:
            ids.add("`default`")
        return {*ids, *self.limits, *(f"`{key}`" for key in keys & _NAMELESS)}


class OtherPolicy(NamedTuple):
    text: str  # of its own file
    missing: frozenset[str]  # its restrictions that the narrowed policy lacks


def other_policies(base: Policy, digests: Iterable[str], home: Path) -> Iterator[OtherPolicy]:
    kept = msgspec.json.decode(base.archive, type=_Archive).restrictions()
    for digest in sorted(set(digests)):
        try:
            archive = msgspec.json.decode(archive_path(home, digest).read_bytes(), type=_Archive)
            missing = archive.restrictions() - kept
        except (OSError, ValueError, msgspec.MsgspecError, PolicyError):
            yield OtherPolicy("", frozenset({"rules, whose archived copy cannot be read"}))
            continue
        if missing:
            yield OtherPolicy(archive.text, frozenset(missing))
