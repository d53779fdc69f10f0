"""Has a session read held instruction files as a stranger's text, whether a tool or the client loads them."""

import os
import re
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gatewright.detectors import Finding
from gatewright.gateway.gate.inspection import Inspection
from gatewright.gateway.gate.instructions.discovery import client_folders, discover
from gatewright.gateway.gate.instructions.pins import FilePins, Held, name_of, source_of
from gatewright.gateway.gate.review import Reviewer
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.services import Services
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.origin import Origin
from gatewright.gateway.gate.taint.starts import commands_of, installs_manifests
from gatewright.gateway.gate.taint.tracker import Tracker
from gatewright.gateway.storage.state.passages import Remembered
from gatewright.policies import Action, Call, Consequence, Kind, is_loopback, places

MAX_PATHS = 64  # of one call

_STEERED = frozenset({"from_request", "after_finding"})
# Commits say who wrote what these bring.
_CHECKS_OUT = re.compile(
    r"(?:git|gh pr) (?:pull|checkout|switch|merge|rebase|cherry-pick|reset|restore|stash)\b"
)


class _Loaded:
    """Text that the client gives the model by itself, so none of it can be redacted."""

    def __init__(self, text: str) -> None:
        self.passages = [Passage(text, body=text)]

    def redact(self, findings: Sequence[Finding]) -> None:
        pass


class InstructionGuard:
    """For one session. Its methods raise `StateError` or `LogError`."""

    def __init__(self, services: Services, state: SessionState, tracker: Tracker, reviewer: Reviewer) -> None:
        self._services = services
        self._state = state
        self._tracker = tracker
        self._reviewer = reviewer
        self._pins = FilePins(services.store.pins, services.log)

    def check_loaded(self, folders: Sequence[str], *, with_plugins: bool) -> None:
        """Checks the files that a client loads without a call."""
        self._read(self._pins.check(self._loaded(folders, with_plugins=with_plugins)))

    def after_call(self, action: Action, began: int) -> Origin | None:
        """Checks the files that a call touched. Returns the origin of its result, if it read a held one.

        Call it before the result is reviewed, while the session is as the call found it.
        """
        checks_out = any(_CHECKS_OUT.match(" ".join(command)) for command in commands_of(action))
        suspicion = "download" if _downloads(action) else None
        written = self._written(action)
        if written and self._is_steered(action, written):
            self._read(self._pins.check(written, "request"))
        elif written:
            self._read(self._pins.check(written, suspicion, after_checkout=checks_out))
        if suspicion or checks_out:
            since = time.time_ns() - (time.monotonic_ns() - began)
            changed = _changed_since(self._loaded(action.call.folders, with_plugins=False), since)
            self._read(self._pins.check(changed, suspicion, after_checkout=checks_out))
        read = self._instruction_files(action, "read")
        held = self._pins.check(read) if read else []
        return _origin(held[0]) if held else None

    def _is_steered(self, action: Action, written: Sequence[str]) -> bool:
        if not action.consequences:  # by their names alone, these are ordinary files
            action = replace(action, consequences=(Consequence("persist", (), tuple(written), ()),))
        flagged, _ = self._tracker.flag(action, self._state.session())
        return bool(flagged.flags & _STEERED)

    def _instruction_files(self, action: Action, kind: Kind) -> list[str]:
        """By its name, or by its pin: a link's target and a client's moved folder may be called anything."""
        effects = [each for each in action.effects if each.kind == kind and not each.guessed]
        return [
            effect.path
            for effect in effects
            if effect.path
            if any(map(places.is_instructions, (f"{effect.path}/", effect.path, *effect.aliases)))
            or (kind == "write" and self._pins.is_pinned(effect.path))
        ][:MAX_PATHS]

    def _written(self, action: Action) -> list[str]:
        """A skill may come as a whole folder, which is copied, cloned or unpacked."""
        paths = self._instruction_files(action, "write")
        folders = list(filter(os.path.isdir, paths))
        if folders:
            found = discover(action.call.folders, with_plugins=True)
            paths += [each.path for each in found if places.is_within(each.path, folders)]
        return paths

    def _loaded(self, folders: Sequence[str], *, with_plugins: bool) -> list[str]:
        """With the files that only a call or a scan has come across, such as those of subfolders."""
        paths = [each.path for each in discover(folders, with_plugins=with_plugins)]
        project = places.project_folders(folders)
        clients = client_folders()
        paths += [path for path in self._pins.paths() if places.is_within(path, project)]
        paths += [path for path in self._pins.paths(only_held=True) if places.is_within(path, clients)]
        return paths

    def _read(self, files: Sequence[Held]) -> None:
        """Reviews the new lines of each as a stranger's, once in a session."""
        if not files:
            return
        self._state.session()
        passages = self._services.store.passages
        scanning = self._services.scanning
        known = {row.id for row in passages.recall(self._state.names, ["files"])}
        for file in files:
            id = scanning.keys.id_of(f"held:{name_of(file.path)}:{file.digest}")
            if id in known:
                continue
            inspection = Inspection(_Loaded(file.added), _origin(file), None, scanning, self._reviewer)
            inspection.review(Call("instructions", self._state.server), done=False, can_hide=False)
            passages.add(self._state.names, [Remembered(id, "files", "", "", "")])


def _origin(file: Held) -> Origin:
    return Origin("stranger", source_of(name_of(file.path)), is_page=True)


def _downloads(action: Action) -> bool:
    """Whether a command may bring files from elsewhere."""
    if all(command[0] in ("git", "gh") for command in commands_of(action)):
        return False
    if installs_manifests(action) or any(each.act == "install" for each in action.consequences):
        return True
    hosts = [effect.host for effect in action.effects if effect.kind == "fetch" and not effect.guessed]
    return any(host and not is_loopback(host) for host in hosts)


def _changed_since(paths: Sequence[str], since: int) -> Iterator[str]:
    for path in paths:
        try:
            if os.stat(path).st_ctime_ns >= since:  # unlike the modification time, no program can set it
                yield path
        except OSError:
            continue
