"""Finds sandbox-runtime, and has it turn a configuration into a command line.

Its own `srt` command would stay between us and the program. It reports success for a program that a signal
ended, and adds rules for the folder that it starts in. So `wrap.mjs` asks the library, and we start
the result.
"""

import json
import os
import select
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gatewright.sandbox.job import Launch, SandboxError
from gatewright.sandbox.runtime import SYSTEM_PATH

PACKAGE = "@anthropic-ai/sandbox-runtime"
VERSION = "0.0.84"
"""The only one accepted: what the library allows unasked changes between its releases."""

_INSTALL = f"run `npm install --global {PACKAGE}@{VERSION}`"
_SEARCH_PATH = os.pathsep.join((os.defpath, *SYSTEM_PATH))
_LINUX_PACKAGES = {"socat": "socat", "rg": "ripgrep"}
# By itself socat waits half a second for the answer to a request that has ended, and a hook may take longer.
PATIENT_SOCAT = "socat -t 3600"
_START_SECONDS = 60
_STOP_SECONDS = 5


def on_macos() -> bool:
    return sys.platform == "darwin"


def why_missing() -> str | None:
    if shutil.which("node") is None:
        return f"Node is not installed: install Node 22.12 or later, then {_INSTALL}"
    if shutil.which("srt") is None:
        return f"srt is not installed: {_INSTALL}"
    if _installed_version() != VERSION:
        return f"{shutil.which('srt')} is not sandbox-runtime {VERSION}: {_INSTALL}"
    if not on_macos():
        for program, package in _LINUX_PACKAGES.items():
            if shutil.which(program, path=_SEARCH_PATH) is None:
                return f"{program} is not installed: install your system's {package} package"
    return None


def programs() -> list[Path]:
    """What runs outside the sandbox in order to make it, as the PATH names it."""
    return [_program("node"), _program("srt")]


def folder() -> Path:
    return _program("srt").resolve().parent.parent


@contextmanager
def wrapped(command: tuple[str, ...], configuration: Mapping[str, object], scratch: Path) -> Iterator[Launch]:
    """Yields the launch of a command under a configuration. The library keeps its own files in `scratch`."""
    if not on_macos():
        socat = scratch / "socat"
        socat.write_text(f'#!/bin/sh\nexec {PATIENT_SOCAT} "$@"\n')
        socat.chmod(0o700)
        configuration = {**configuration, "socatPath": str(socat)}
    request = {"library": (folder() / "dist/index.js").as_uri(), "configuration": configuration}
    request["command"] = shlex.join(("exec", *command))
    (scratch / "request.json").write_text(json.dumps(request))
    with subprocess.Popen(
        [_program("node"), Path(__file__).with_name("wrap.mjs")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=scratch,
        env={"PATH": _SEARCH_PATH, "HOME": str(Path.home()), "TMPDIR": str(scratch)},
        start_new_session=True,  # out of reach of Ctrl-C
    ) as helper:
        try:
            yield Launch(_command_line(helper), {"PATH": _SEARCH_PATH})
        finally:
            with suppress(subprocess.TimeoutExpired):
                helper.communicate(timeout=_STOP_SECONDS)
            helper.kill()


def _command_line(helper: subprocess.Popen[bytes]) -> tuple[str, ...]:
    assert helper.stdout is not None
    if not select.select([helper.stdout], [], [], _START_SECONDS)[0]:
        raise SandboxError(f"sandbox-runtime gave no answer within {_START_SECONDS} seconds")
    line = helper.stdout.readline()
    if not line:
        raise SandboxError("sandbox-runtime ended without an answer: it needs Node 22.12 or later")
    answer = json.loads(line)
    if "error" in answer:
        raise SandboxError(f"sandbox-runtime cannot set up the sandbox: {answer['error']}")
    return tuple(shlex.split(answer["command"]))


def _program(name: str) -> Path:
    return Path(shutil.which(name) or name).absolute()


def _installed_version() -> str | None:
    with suppress(OSError, ValueError, KeyError):
        manifest = json.loads((folder() / "package.json").read_bytes())
        if manifest["name"] == PACKAGE:
            return str(manifest["version"])
    return None
