"""The back end for macOS, which confines with Seatbelt by way of Anthropic's sandbox-runtime.

That library takes the same configuration on Linux, where it uses bubblewrap, so the tests run there. Seatbelt
has no mounts and no network of its own: a program sees the host's paths, and reaches only the ports named.

Start at `launch`. `access` decides what may be read and written, `ports` leads to the egress door,
`script` starts the program inside, and `library` drives sandbox-runtime.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gatewright.sandbox import runtime, toolchains
from gatewright.sandbox.backends import bubblewrap, shares
from gatewright.sandbox.backends.seatbelt import access, library, ports, script
from gatewright.sandbox.job import Job, Launch
from gatewright.sandbox.staging import remove_tree


def why_unavailable() -> str | None:
    if sys.platform not in ("darwin", "linux"):
        return "it needs macOS or Linux"
    if missing := library.why_missing():
        return missing
    return None if library.on_macos() else bubblewrap.why_unavailable()


def why_unsuitable(job: Job) -> str | None:
    limits = job.profile.limits
    if job.profile.image:
        return "it cannot run an `image`: take that out, or use `backend: container`"
    if job.profile.stage:
        return "it cannot hold writes back: list the folders of `stage` under `write`"
    if limits.memory or limits.processes:
        return "it cannot limit memory or processes: take those out of `limits`, or give an `image`"
    if job.published:
        return "it cannot publish a port: start the server outside the sandbox"
    if len(job.forwards) > 1:
        return "it can carry only one port to the outside, besides the egress proxy's"
    for placement in job.placed:
        if placement.source != placement.target:
            return f"it has no mounts, so it cannot show {placement.source} at {placement.target}"
    return script.flaw(job) or shares.flaw(job) or access.flaw(job, library.programs())


@contextmanager
def launch(job: Job) -> Iterator[Launch]:
    found = toolchains.find(job) if job.toolchains else runtime.find(job)
    with ExitStack() as cleanup:
        scratch = access.Scratch(Path(tempfile.mkdtemp(prefix="gatewright-")).resolve())
        cleanup.callback(remove_tree, scratch.root)
        for folder in (scratch.own, scratch.home, scratch.temporary):
            folder.mkdir()
        files = access.plan(job, found, scratch)
        way_out = cleanup.enter_context(ports.opened(job))
        start = script.write(job, found, files, way_out, scratch)
        configuration = {
            "filesystem": access.rules(files, job.cwd, cleanup),
            "credentials": access.SHARED_FOLDER_CLOSED,
            "network": ports.rules(way_out),
            "allowPty": job.toolchains,  # a person's commands need terminals, and a server does not
        }
        yield cleanup.enter_context(library.wrapped(start, configuration, scratch.own))
