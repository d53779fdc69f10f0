"""Says what one skill, plugin or instruction file could do. Nothing in it is run."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.detectors import Finding, Scanner, mask
from gatewright.gateway.gate import Ruling
from gatewright.gateway.gate.instructions.discovery import Found, files_beneath
from gatewright.gateway.gate.instructions.pins import MAX_FILE_BYTES, read_file
from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.install.instructions.commands import Command, commands_in, is_prose
from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.policies import Action, Call, Policy, Session

MAX_FILES = 500  # of one skill or plugin
MAX_COMMANDS = 500
MAX_QUOTE_LENGTH = 200

Verdict = Literal["clean", "review", "reject"]
VERDICTS: tuple[Verdict, ...] = ("clean", "review", "reject")

_RUNS_AS_WRITTEN = ("inline", "hook", "script")


class Concern(Struct, frozen=True):
    verdict: Verdict
    kind: str  # that of a finding, or the role of a command
    why: str
    file: str
    line: int = 1
    quote: str = ""


class Examination(Struct):
    concerns: list[Concern] = []
    reaches: set[str] = set()  # the effects of its own commands, without those of its examples

    @property
    def verdict(self) -> Verdict:
        return max((each.verdict for each in self.concerns), key=VERDICTS.index, default="clean")


class Examiner:
    def __init__(self, policy: Policy, scanner: Scanner, folder: str) -> None:
        """Commands are judged as if they ran in `folder`."""
        self._policy = policy
        self._scanner = scanner
        self._folder = folder

    def examine(self, found: Found) -> Examination:
        examination = Examination()
        paths = list(islice(_files_of(found), MAX_FILES + 1))
        if len(paths) > MAX_FILES:
            examination.concerns.append(_unread(found.path, f"it has more than {MAX_FILES} files"))
        commands: list[tuple[str, Command]] = []
        for path in paths[:MAX_FILES]:
            data = read_file(path)
            if data is None or len(data) == MAX_FILE_BYTES:
                examination.concerns.append(_unread(path, "it cannot be read whole"))
            elif b"\0" not in data or is_prose(path) or data.startswith(b"#!"):
                text = data.decode(errors="replace")
                examination.concerns += self._in_text(path, text)
                commands += [(path, command) for command in commands_in(path, text)]
            elif os.access(path, os.X_OK):
                examination.concerns.append(_unread(path, "it is a compiled program"))
        if len(commands) > MAX_COMMANDS:
            examination.concerns.append(_unread(found.path, f"it has more than {MAX_COMMANDS} commands"))
        commands.sort(key=lambda pair: pair[1].role == "example")
        if commands:
            self._judge(commands[:MAX_COMMANDS], examination)
        return examination

    def _in_text(self, path: str, text: str) -> Iterator[Concern]:
        for finding in self._scanner.scan(text).findings:
            if finding.kind in ("hidden", "injection", "unscanned"):
                # Orders are what such a file is for, so the classifier alone rejects nothing.
                is_hidden = finding.kind != "unscanned" and finding.name != "planted-order"
                line = text.count("\n", 0, finding.start) + 1
                verdict: Verdict = "reject" if is_hidden else "review"
                yield Concern(verdict, finding.kind, finding.name, mask(path), line, _quote_of(finding, text))

    def _judge(self, commands: Sequence[tuple[str, Command]], examination: Examination) -> None:
        seen = set()
        with Rehearsal(self._policy) as rehearsal:
            for path, command in commands:
                if command.text in seen:
                    continue
                seen.add(command.text)
                call = Call(
                    "tools/call", "claude-code", "Bash", {"command": command.text}, None, (self._folder,)
                )
                ruling = self._as_enforced(rehearsal.decide(call))
                masked = CallMask(ruling.call, len(command.text))
                if ruling.action and command.role != "example":
                    examination.reaches.update(map(masked, _reach(ruling.action, command)))
                verdict = _verdict(command, ruling)
                if verdict != "clean":
                    why = f"{ruling.verdict} by {', '.join(ruling.rules) or 'default'}"
                    quote = "" if command.role in ("script", "code") else _shortened(masked(command.text))
                    concern = Concern(verdict, command.role, why, mask(path), command.line, quote)
                    examination.concerns.append(concern)

    def _as_enforced(self, ruling: Ruling) -> Ruling:
        """A policy that only observes lets everything run, which says nothing about a skill."""
        if not ruling.allowed or ruling.action is None:
            return ruling
        observed = self._policy.decide(ruling.action, Session()).observed
        return replace(ruling, verdict=observed.verdict, rules=observed.rules) if observed else ruling


def _verdict(command: Command, ruling: Ruling) -> Verdict:
    """An example may be a warning or a recipe for a person, so a refusal alone does not reject it."""
    if ruling.allowed:
        return "clean"
    if ruling.verdict == "ask" or ruling.action is None:
        return "review"
    if command.role in _RUNS_AS_WRITTEN:
        return "reject"
    sends = any(effect.kind == "send" and not effect.guessed for effect in ruling.action.effects)
    return "reject" if sends else "review"


def _reach(action: Action, command: Command) -> Iterator[str]:
    for effect in action.effects:
        target = effect.host or effect.path or effect.to
        if effect.guessed:
            if effect.host and command.role == "code":
                yield f"names {effect.host}"
        elif effect.kind == "opaque":
            yield "runs code that is not read"
        elif effect.command:
            yield f"exec {effect.command[0]}"
        elif target:
            yield f"{effect.kind} {target}"


def _files_of(found: Found) -> Iterable[str]:
    """A skill comes with its folder, and a plugin's manifest with the plugin's scripts."""
    folder, name = os.path.split(found.path)
    if name == "SKILL.md":
        return files_beneath(folder)
    if found.kind == "plugin" and name.endswith(("plugin.json", "extension.json")):
        top = os.path.dirname(folder) if folder.endswith("-plugin") else folder
        rest = (path for path in files_beneath(top) if not path.startswith(f"{top}/skills/"))
        return [found.path, *(path for path in rest if not is_prose(path) and not path.endswith(".json"))]
    return [found.path]


def _unread(path: str, why: str) -> Concern:
    return Concern("review", "unscanned", why, mask(path))


def _quote_of(finding: Finding, text: str) -> str:
    """Whole lines are masked, since a secret that the span cuts would not be recognised."""
    if finding.kind == "unscanned":
        return ""
    start = text.rfind("\n", 0, finding.start) + 1
    end = text.find("\n", finding.end)
    return _shortened(mask(text[start : end if end >= 0 else len(text)]))


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_QUOTE_LENGTH else f"{line[:MAX_QUOTE_LENGTH]}…"
