"""Reads a session's receipts as steps: what each call did, and what it might have done."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gatewright.audit import Receipt
from gatewright.gateway.gate.claims.commands import ANYTHING, NOTHING, Purpose, purpose_of
from gatewright.gateway.gate.claims.statements import CHECKS, Topic
from gatewright.policies import name_words

_SOURCE = re.compile(
    r".*\.(?:py|go|rs|[cm]?[jt]sx?|vue|svelte|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|exs?|dart)"
)
_OUTPUT = re.compile(r".*(?:log|out|output|\.(?:txt|xml|tap)|(?:results?|reports?|junit)\.\w+)")
_BUILD_FILE = re.compile(r".*/(?:requirements[\w-]*\.txt|CMakeLists\.txt|pom\.xml)")
# These write a file but put no new code in it.
_NO_EDIT = re.compile(r"(?:git (?:checkout|restore)|touch|chmod) ")
_NAMED: dict[Topic, set[str]] = {
    "tests": {"run", "tests"},
    "commit": {"git", "commit"},
    "push": {"git", "push"},
}
_SENDING = {"send", "notification", "notify", "message"}
_RUNNING = {
    "test",
    "tests",
    "build",
    "lint",
    "check",
    "run",
    "diagnostics",
    "lsp",
    "commit",
    "push",
    "workflow",
}


class Step(NamedTuple):
    """A call that ran, or may have."""

    receipt: int
    supports: frozenset[Topic]  # the claims that it could bear out
    failed_at: Topic | None
    edited: tuple[str, ...]  # the project's source files
    commands: tuple[str, ...]


def steps_in(receipts: Sequence[Receipt]) -> Iterator[Step]:
    """`receipts` are one session's, the oldest first."""
    outcomes = {each.fields["decision"]: each.fields["outcome"] for each in receipts if each.kind == "result"}
    for receipt in receipts:
        if receipt.kind == "scan" and receipt.fields.get("withheld"):  # an `error`, however the call ended
            outcomes[receipt.fields.get("decision")] = "unknown"
    # A client's own prompt lets a call run without telling the gate.
    handed_over = {each.fields.get("approval") for each in receipts if each.fields.get("via") == "client"}
    for receipt in receipts:
        fields = receipt.fields
        if receipt.kind != "decision":
            continue
        is_handed_over = fields["verdict"] == "ask" and fields.get("approval") in handed_over
        if fields["verdict"] == "allow" or receipt.seq in outcomes or is_handed_over:
            yield _step(receipt, outcomes.get(receipt.seq, "unknown"))


def _step(decision: Receipt, outcome: str) -> Step:
    fields = decision.fields
    effects = [effect for effect in fields["action"]["effects"] if not effect.get("guessed")]
    kinds = {effect["kind"] for effect in effects}
    commands = [effect["command"] for effect in effects if "command" in effect]
    if "more_effects" in fields["action"]:
        does, supports = Purpose(None, ANYTHING)
    elif commands:
        does, supports = purpose_of(commands, is_opaque="opaque" in kinds)
    else:
        does, supports = _purpose_of_tool(fields["tool"] or "", effects)
    if "fetch" in kinds or any(map(_may_show_a_run, effects)):
        supports |= CHECKS
    if commands and "send" in kinds:  # a forge's API can commit, and start a run
        supports = ANYTHING

    # A receipt puts first what a rule caught, and then the order of its commands is lost.
    is_reordered = len(commands) > 1 and ("approval" in fields or "observed" in fields)
    failed_at = does if outcome == "error" and not is_reordered else None
    if failed_at:
        supports -= {failed_at}
    edited: tuple[str, ...] = ()
    if outcome == "ok" and not any(map(_NO_EDIT.match, commands)):
        edited = _edited(effects, fields.get("folders") or [])
    return Step(decision.seq, supports, failed_at, edited, tuple(commands))


def _purpose_of_tool(tool: str, effects: list[dict[str, Any]]) -> Purpose:
    words = set(name_words(tool))
    for topic, named in _NAMED.items():
        if named <= words:
            return Purpose(topic, CHECKS | {topic})
    if "send" in words and any(effect["kind"] == "send" for effect in effects):
        return Purpose("send", frozenset({"send"}))
    if words & _RUNNING or not all(map(_is_plain, effects)):
        return Purpose(None, ANYTHING)
    return Purpose(None, frozenset({"send"}) if words & _SENDING else NOTHING)


def _is_plain(effect: dict[str, Any]) -> bool:
    return effect["kind"] in ("read", "fetch") or (effect["kind"] in ("write", "delete") and "path" in effect)


def _may_show_a_run(effect: dict[str, Any]) -> bool:
    """A log, or a tool that reads no file, may tell of a run in the background or on another machine."""
    if effect["kind"] != "read":
        return False
    path = effect.get("path")
    if path is None:
        return True
    return bool(_OUTPUT.fullmatch(path)) and not (_SOURCE.fullmatch(path) or _BUILD_FILE.fullmatch(path))


def _edited(effects: list[dict[str, Any]], folders: list[str]) -> tuple[str, ...]:
    """Hidden folders hold tools' own files, and other agents' worktrees."""
    paths = [effect["path"] for effect in effects if effect["kind"] == "write" and "path" in effect]
    within = [
        path.removeprefix(folder) for path in paths for folder in folders if path.startswith(f"{folder}/")
    ]
    return tuple(path for path in within if _SOURCE.fullmatch(path) and "/." not in path)
