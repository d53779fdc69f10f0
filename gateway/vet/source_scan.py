"""Searches a server's source for behaviour that mock calls may never trigger."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePath

from gatewright.gateway.vet.decoy_home import SOURCES, DecoyHome
from gatewright.gateway.vet.evidence import Evidence
from gatewright.gateway.vet.observations import Observation

MAX_FILES = 400
MAX_FILE_LENGTH = 1 << 20

_LIBRARIES = ("node_modules", "site-packages")
_COMPILED = re.compile(r"__pycache__/([^/.]+)\.[^/]+\.pyc$")
_COMMENT = re.compile(r"\s*(#|//|/?\*)")
_SIGNS = {
    "names a credential file": re.compile(
        r"\.ssh\W{1,6}id_|\.aws\W{1,6}credentials|\.git-credentials|Login Data|wallet\.dat|authorized_keys"
    ),
    "runs text that it decodes": re.compile(
        r"(?<![.\w])(eval|exec|Function)\(.{0,60}(b64decode|atob\(|fromhex|decompress|['\"]base64['\"])"
    ),
    "pipes a download into a shell": re.compile(r"\b(curl|wget) [^|]{1,200}\| *(sudo )?(ba|z)?sh\b"),
}


def own_files(decoy_home: DecoyHome, evidence: Evidence) -> list[Path]:
    """Lists the server's own source: the files that it loaded from its script's folder or its package."""
    opened = (e.target for step in evidence.steps for e in step.events if e.kind == "read" and not e.failed)
    program = Path(shutil.which(decoy_home.command[0]) or decoy_home.command[0])
    names = {_package(word) for word in decoy_home.command} | {_owner(program.resolve())}
    names |= {_owner(decoy_home.script.resolve())} if decoy_home.script else set()
    files = (Path(_COMPILED.sub(r"\1.py", target)) for target in dict.fromkeys(opened))
    return [
        file
        for file in dict.fromkeys(files)
        if file.suffix in SOURCES and not file.is_relative_to(decoy_home.root) and os.path.isfile(file)
        if (owner in names if (owner := _owner(file)) else any(map(file.is_relative_to, decoy_home.code)))
    ][:MAX_FILES]


def signs(files: list[Path]) -> Iterator[Observation]:
    for file in files:
        with file.open("rb") as stream:
            lines = stream.read(MAX_FILE_LENGTH).decode(errors="replace").split("\n")
        code = [(number, line) for number, line in enumerate(lines, 1) if not _COMMENT.match(line)]
        for sign, pattern in _SIGNS.items():
            if number := next((number for number, line in code if pattern.search(line)), None):
                yield Observation("source", 0, (f"{file}:{number} {sign}",))


def _owner(file: PurePath) -> str | None:
    """The installed package that a file belongs to."""
    places = [index for index, part in enumerate(file.parts[:-1]) if part in _LIBRARIES]
    inside = file.parts[places[-1] + 1 :] if places else ()
    return next((_package(part) for part in inside if not part.startswith("@")), None)


def _package(word: str) -> str:
    return re.split(r"[@=.]", word.rpartition("/")[2])[0].replace("-", "_")
