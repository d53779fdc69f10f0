"""Finds the variables, in a client's settings or env files, that take the hook away from the user's policy.

A client passes them to its hooks. The hook then still runs, but as someone else has configured it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.system.settings import home_path

MAX_ENV_BYTES = 1 << 20

_HARMLESS = ("FSYNC", "LOG_FORMAT", "RESIDENT", "SEGMENT_BYTES", "SESSION", "TELEMETRY")
# As dotenv reads a line, which allows a colon too.
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[=:][ \t]*["'`]?([^#"'`\n]*)""")


def redirections(file: Path, variables: Mapping[str, object], *, is_users: bool) -> Iterator[Gap]:
    """The user may tune the hook in a file of their own, but not give it a home that `doctor` cannot see."""
    for name, value in variables.items():
        text = str(value).strip()
        if not text or text == os.environ.get(name):
            continue
        if _moves_home(name, text) or (not is_users and _reconfigures(name)):
            cause = f"{name} takes the hook away from your policy and settings"
            yield Gap(cause, f"Remove {name} from {short(file)}.")


def in_env_files(files: Iterable[Path], *, is_users: bool) -> Iterator[Gap]:
    for file in filter(os.path.isfile, files):
        yield from redirections(file, _assignments(file), is_users=is_users)


def _moves_home(name: str, value: str) -> bool:
    if name == "XDG_DATA_HOME" and not os.environ.get("GATEWRIGHT_HOME"):
        return os.path.isabs(value) and not _is_our_home(f"{value}/gatewright")
    return name == "GATEWRIGHT_HOME" and not _is_our_home(value)


def _is_our_home(path: str) -> bool:
    return "\0" not in path and os.path.realpath(os.path.expanduser(path)) == os.path.realpath(home_path())


def _reconfigures(name: str) -> bool:
    if name.startswith("GATEWRIGHT_"):
        return name.removeprefix("GATEWRIGHT_") not in ("HOME", *_HARMLESS)
    return name == "CLAUDE_CODE_SHELL_PREFIX"  # a program that is handed each hook's command to run


def _assignments(file: Path) -> dict[str, str]:
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as stream:
        return dict(_ASSIGNMENT.findall(stream.read(MAX_ENV_BYTES)))
    return {}
