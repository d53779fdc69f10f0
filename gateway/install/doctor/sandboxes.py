"""Which sandbox back ends this machine has. Having none is not a fault."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from gatewright.gateway.install.doctor.note import Note, info
from gatewright.sandbox import Job, Profile, SandboxError, backends_here, try_out


def back_ends() -> Iterator[Note]:
    for name, absence in backends_here().items():
        if name == "bubblewrap" and absence is None:
            absence = _why_none_starts()
        if absence:
            yield info(f"the {name} back end is not available: {absence}")
        else:
            yield info(f"the {name} back end is available")


def _why_none_starts() -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        try:
            try_out(Job(Profile(backend="bubblewrap", write=(folder,)), ("/bin/sh",), folder, {}, folder))
        except SandboxError as error:
            return str(error)
    return None
