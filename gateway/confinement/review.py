"""Lists the changes in a stage, marks those that may not be committed, and describes them."""

import difflib
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from gatewright.detectors import mask
from gatewright.gateway.confinement.stages import Stage
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.policies import control_rules
from gatewright.sandbox import (
    Change,
    Entry,
    Overlay,
    SandboxError,
    open_file,
    refused_changes,
    without_refused,
)

MAX_DIFF_BYTES = 256 << 10
MAX_DIFF_LINES = 5000  # difflib is quadratic at worst
MAX_RECEIPT_PATHS = 100

# Clients read their settings from folders of these names, in any project.
_SETTINGS_FOLDER = re.compile(r"\.(claude|cursor|windsurf|devin|vscode|codex|gemini)", re.IGNORECASE)


class Part(Struct, frozen=True):
    """One staged folder."""

    overlay: Overlay
    changes: list[Change]
    refused: dict[Path, str]

    def allowed(self) -> list[Change]:
        return without_refused(self.changes, set(self.refused))


def parts(stage: Stage) -> list[Part]:
    found = []
    for overlay in stage.overlays():
        if not overlay.folder.is_dir() or overlay.folder.resolve() != overlay.folder:
            raise SandboxError(f"{overlay.folder} has moved: put it back, or discard {stage.id}")
        changes = overlay.changes()
        refused = refused_changes(overlay, changes, stage.record().began) | _controls(overlay, changes)
        found.append(Part(overlay, changes, refused))
    return found


def describe(overlay: Overlay, change: Change) -> list[str]:
    """Describes a change. The text is raw: the caller must make it safe to show."""
    old, new = _nature(change.old), _nature(change.new)
    lines = [] if old == new else [f"{old}, now {new}" if old and new else old or new]
    before, after = (
        _text(overlay.folder / change.path, change.old),
        _text(overlay.upper / change.path, change.new),
    )
    if before is None or after is None:
        sizes = " bytes, now ".join(str(side.size) for side in (change.old, change.new) if side)
        return [*lines, f"binary, or too long to show: {sizes} bytes"]
    return lines + [*difflib.unified_diff(before, after, lineterm="")][2:]


def summary(parts: Sequence[Part]) -> dict[str, object]:
    """For the receipt: the first paths, and a digest that covers every path, mode and content."""
    digest, paths = hashlib.sha256(), []
    for part in parts:
        for change in part.allowed():
            place, content = str(part.overlay.folder / change.path), ""
            if change.new and change.new.form == "file":
                with open_file(part.overlay.upper / change.path) as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
            digest.update(json.dumps([place, _nature(change.new), content]).encode())
            paths.append(f"{change.kind} {place}")
    first = [mask(visible(path)) for path in paths[:MAX_RECEIPT_PATHS]]
    return {"changes": len(paths), "paths": first, "digest": digest.hexdigest()}


def _controls(overlay: Overlay, changes: Sequence[Change]) -> dict[Path, str]:
    """The sandbox was told of the controls that there were. It could have made up others."""
    rules = control_rules(settings.home_path(), ()).values()
    globs = [glob for rule in rules for match in rule.when for glob in match.path or ()]
    is_control = re.compile("|".join(f"(?:{glob.names})" for glob in globs), re.DOTALL).fullmatch
    return {
        change.path: "it is one of Gatewright's controls, or a client's settings"
        for change in changes
        if is_control(str(overlay.folder / change.path))
        or (change.new and change.new.form == "link" and _SETTINGS_FOLDER.fullmatch(change.path.name))
    }


def _nature(entry: Entry | None) -> str:
    if entry is None:
        return ""
    return f"link to {entry.target}" if entry.form == "link" else f"{entry.form} {entry.mode:03o}"


def _text(path: Path, entry: Entry | None) -> list[str] | None:
    if entry is None or entry.form != "file":
        return []
    with open_file(path) as file:
        data = file.read(MAX_DIFF_BYTES + 1)
    if len(data) > MAX_DIFF_BYTES or data.count(b"\n") > MAX_DIFF_LINES:
        return None
    # A NUL alone does not make a script stop working, so it must not hide one.
    if data.count(b"\0") > len(data) // 10:
        return None
    *lines, last = data.decode(errors="backslashreplace").split("\n")
    return [*lines, last, "(no newline at the end)"] if last else lines
