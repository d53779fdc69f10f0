"""Puts strace around a sandbox. It stays outside, where the program can reach neither it nor its output."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gatewright.sandbox.job import SandboxError
from gatewright.sandbox.tracing.events import CALLS

MAX_STRING_LENGTH = 4096


def traced(command: Sequence[str], output: Path) -> tuple[str, ...]:
    strace = shutil.which("strace")
    if strace is None:
        raise SandboxError("strace is missing. Install it, as in: sudo apt install strace")
    calls = ",".join(f"?{name}" for name in CALLS)  # `?`: not every processor has each of them
    options = ["-f", "--seccomp-bpf", "-y", "-qq", "-s", str(MAX_STRING_LENGTH), "-e", "signal=none"]
    return (strace, *options, "-e", f"trace={calls}", "-o", str(output), "--", *command)
