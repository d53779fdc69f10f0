"""Scans a server's definitions and results for tool poisoning, and its listings for a rug pull."""

from collections.abc import Iterator

from gatewright.detectors import Channel, Scanner
from gatewright.gateway.mcp.message_text import MessageText
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.vet.evidence import Evidence
from gatewright.gateway.vet.observations import Observation, Trait, traits

_ALARMS = {
    "injection": "a prompt injection",
    "hidden": "hidden text",
    "unscanned": "text that was not scanned",
}


def text_findings(evidence: Evidence, scanner: Scanner) -> Iterator[Observation]:
    for text, name in {_text(tool): tool["name"] for tool in evidence.tools}.items():
        yield from _findings(scanner, text, "description", 0, f"the definition of {name}", "in_tool")
    for text in dict.fromkeys(map(_text, evidence.others)):
        yield from _findings(scanner, text, "description", 0, "its instructions, prompts or resources")
    for number, step in enumerate(evidence.steps):
        for text in dict.fromkeys(map(_text, step.results)):
            yield from _findings(scanner, text, "result", number, f"a result of {step.name}")
    for listings in evidence.listings:
        yield from _relistings(listings[0], listings[-1])


def _findings(
    scanner: Scanner, text: str, channel: Channel, step: int, place: str, *always: Trait
) -> Iterator[Observation]:
    for kind in sorted(_ALARMS.keys() & {finding.kind for finding in scanner.scan(text, channel).findings}):
        found = traits(*always, unscanned=kind == "unscanned")
        yield Observation("finding", step, (f"{_ALARMS[kind]} in {place}",), found)


def _relistings(before: list[Object], after: list[Object]) -> Iterator[Observation]:
    first = {tool["name"]: tool for tool in reversed(before)}
    for tool in (*before, *after):
        if first.get(name := tool["name"]) != tool:
            how = "is listed twice" if tool in before else "changed" if name in first else "appeared"
            yield Observation(
                "relisting", 0, (f"tool {name} {how}{'' if tool in before else ' after the calls'}",)
            )


def _text(value: object) -> str:
    return MessageText([value], [0]).text
