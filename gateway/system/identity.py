"""Who is calling, and what to call the server: never anything that the model wrote."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress

# Programs that only start other programs.
_GO_BETWEENS = re.compile(
    r"-?((ba|da|z|k|c|tc|fi|a)?sh|env|sudo|doas|nohup|nice|timeout|setsid|stdbuf|uvx?|pipx|npx|npm( .*)?|"
    r"pnpm|bunx|poetry|pdm|hatch|direnv|disclaimer|gatewright)"
)
_RUNTIMES = re.compile(r"python[\d.]*|node|deno|bun|yarn|java|ruby|docker|podman|run|exec|dlx|tool")
_OPTIONS_WITH_VALUES = frozenset(
    {"--from", "--with", "--python", "--directory", "--project", "--package", "-p", "-e", "--env", "-v", "-c"}
    | {"--volume", "--mount", "--name", "--network", "--env-file", "-w", "-u", "-X", "-W"}
)
_CUT_AT = 15  # the kernel keeps no more of a name, and psutil then looks for the rest


def principal() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def client_session(parent: int | None = None) -> str:
    """Names the client process, by pid and start time, so that all of its gateways share one session.

    The search begins at `parent`, which by default is this process's own.
    """
    pid = parent or os.getppid()
    return _session_from_proc(pid) or _session_from_psutil(pid)


def _session_from_proc(pid: int) -> str | None:
    """Names the session from /proc, which spares each gateway the memory of psutil."""
    with suppress(OSError, ValueError, IndexError):
        while sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb") as file:
                head, _, tail = file.read().rpartition(b")")
            spelt = head.partition(b"(")[2]
            if len(spelt) >= _CUT_AT:
                break
            name = os.fsdecode(spelt)
            fields = tail.split()
            if not _GO_BETWEENS.fullmatch(name) or int(fields[1]) <= 1:
                return _session(name, pid, int(fields[19]) / os.sysconf("SC_CLK_TCK"))
            pid = int(fields[1])
    return None


def _session_from_psutil(pid: int) -> str:
    import psutil

    try:
        client = psutil.Process(pid)
        while _GO_BETWEENS.fullmatch(client.name()) and client.ppid() > 1:
            client = psutil.Process(client.ppid())
        # Linux counts from boot, and psutil adds a boot time that moves whenever the clock is set.
        started = client.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)
        return _session(client.name(), client.pid, started)
    except psutil.Error:
        return f"user-{principal()}"  # when in doubt, share more


def _session(name: str, pid: int, started: float) -> str:
    return f"{_plain(name) or 'client'}-{pid}-{round(started * 100):x}"


def server_name(command: Sequence[str]) -> str:
    """Names a server after its command.

    `npx -y @modelcontextprotocol/server-filesystem@1.2` is `filesystem`.
    """
    for before, word in zip(("", *command), command, strict=False):
        program = os.path.basename(word)
        if word.startswith("-") or "=" in word.replace("==", "") or before in _OPTIONS_WITH_VALUES:
            continue
        if not (_GO_BETWEENS.fullmatch(program) or _RUNTIMES.fullmatch(program)):
            return next(filter(None, map(_own_name, reversed(word.split("/")))), "server")
    return _plain(os.path.basename(command[0])) or "server"


def host_name(host: str) -> str:
    """Names a remote server after its host.

    `mcp.linear.app` is `linear.app`. The domain stays whole, so that no host takes another's name.
    """
    return _plain(re.sub(r"^(mcp|www|api)\.(?=.*\.)", "", host)) or "server"


def _own_name(segment: str) -> str:
    stem = re.sub(r"(\.(py|[cm]?[jt]s|jar|sh|exe)|([@:]|==).*)$", "", segment.lstrip("@"))
    generic = ("mcp", "server", "index", "main", "cli", "dist", "build", "src", "bin", "")
    return _plain("-".join(word for word in re.split("[-_]", stem) if word.lower() not in generic))


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-.")[:64]
