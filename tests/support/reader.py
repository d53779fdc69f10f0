"""Someone who follows a page of the manual from top to bottom, in a scratch home."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from gatewright.gateway.cli import main
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.install.clients.servers import read_servers
from gatewright.gateway.system.settings.file import read_file as read_settings
from support.programs import require
from support.serving import PUPPET
from support.wire import PATIENCE

_PROFILE = re.compile(r"^(backend|image|read|write|stage|network):", re.MULTILINE)
_ELSEWHERE = re.compile(r"\b(?!file:)\w+://(?![^/\s]*127\.0\.0\.1)")
_VARYING = r"…|\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d|[\d.]+\sms\b|(?<=127\.0\.0\.1:)\d+|\b[0-9a-f]{6,}\b"


class Reader:
    """A script finds only the programs that its scene lends it, so a new one cannot install or fetch."""

    def __init__(self, user):
        self.user = user
        self.swaps = {}  # what the reader has in place of the page's hosts, folders and ids
        self.seen = ""  # what a `text` block may quote
        self.sql = None
        self._scripts = []
        self._programs = user.root / "bin"
        self._programs.mkdir()
        self._variables = user.root / "variables"
        self._variables.touch()
        user.env["PATH"] = os.pathsep.join([str(self._programs), user.env["PATH"]])
        self.stand_in("gatewright", sys.executable, "-I", Path(__file__).with_name("typist.py"))
        for name in ("npx", "uvx", "mcp-server-git"):
            self.stand_in(name, PUPPET["command"], *PUPPET["args"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for script in self._scripts:
            with suppress(ProcessLookupError):
                os.killpg(script.pid, signal.SIGKILL)
            script.wait()
            script.stdout.close()

    def stand_in(self, name, *command):
        (self._programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        (self._programs / name).chmod(0o755)

    def lend(self, *names):
        for name in names:
            (self._programs / name).symlink_to(require(name))

    def save(self, block):
        text = self._swapped(block.text)
        if block.language == "yaml" and not _PROFILE.search(text) and "version:" not in text:
            text = f"version: 1\n{text}"
        if block.language == "rego" and not text.startswith("package"):
            text = f"package gatewright\n{text}"
        return self.user.write(f"work/{block.file or 'example.' + block.language}", text)

    def follow(self, block):
        match block.language:
            case "sh" | "console":
                self._run(block)
            case "python":
                self._run(block, f"{shlex.quote(sys.executable)} {self.save(block)}")
            case "text":
                assert re.search(_pattern(block.text), self._as_ada(self.seen), re.DOTALL), self.seen
            case "sql":
                self.sql(self._swapped(block.text))
            case "json":
                assert read_servers(self.save(block))
            case "prolog" | "rego":
                key = "asp" if block.language == "prolog" else "rego"
                _check_policy(self.user.policy(f"{key}: [{self.save(block)}]"))
            case "yaml" if _PROFILE.search(block.text):
                read_profile(self.save(block), {"GITHUB_TOKEN": "a stand-in"})
            case "yaml" if block.file == "settings.yaml":
                assert read_settings(self.save(block))
            case "yaml":
                _check_policy(self.save(block))
            case _:
                raise AssertionError("nothing runs this kind of block, and it is not listed in NOT_RUN")

    def _run(self, block, script=None):
        script = self._swapped(script or block.script())
        assert not _ELSEWHERE.search(script), "swap this host for a server of the scene's, or list the block"
        # A transcript is judged by its output, since it may show a check that fails.
        strict = "set -eo pipefail" if block.language != "console" else ""
        process = subprocess.Popen(
            ["/bin/bash", "-c", f". {self._variables}\n{strict}\n{script}\nexport -p > {self._variables}"],
            env=self.user.env | {"PATH": str(self._programs), "PATH_FOR_GATEWRIGHT": self.user.env["PATH"]},
            cwd=self.user.work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._scripts.append(process)
        os.set_blocking(process.stdout.fileno(), False)  # a server that was left running keeps it open
        expected = _pattern(block.output()) if block.language == "console" else ".*"
        output, deadline = b"", time.monotonic() + PATIENCE
        while True:
            status, more = process.poll(), process.stdout.read()
            text = self._as_ada((output := output + (more or b"")).decode(errors="replace"))
            if status is not None and re.fullmatch(expected, text.strip(), re.DOTALL):
                break
            more_may_come = (status is None or more != b"") and time.monotonic() < deadline
            assert more_may_come, f"it printed:\n{text}"
            time.sleep(0.02)
        assert status == 0, text
        assert "Traceback" not in text, text
        self.seen += text

    def _swapped(self, text):
        for old, new in self.swaps.items():
            text = text.replace(old, str(new))
        return text

    def _as_ada(self, text):
        return text.replace(str(self.user.home), "/home/ada")


def _pattern(shown):
    """`…` stands for anything. Times, ports and ids may differ, and so may spacing and line breaks."""
    parts = re.split(f"({_VARYING})", shown.strip())
    fixed = [r"\s+".join(map(re.escape, part.split())) for part in parts[::2]]
    varying = [".*?" if part == "…" else r"[\w:. -]+?" for part in parts[1::2]]
    return r"\s*".join(each for pair in zip(fixed, [*varying, ""], strict=True) for each in pair if each)


def _check_policy(path):
    assert main(["policy", "check", str(path)]) == 0
    if re.search("^tests:", path.read_text(), re.MULTILINE):
        assert main(["policy", "test", str(path)]) == 0
