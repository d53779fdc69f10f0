"""Which sandbox back ends this machine has. Having none is not a fault."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright.gateway.install.doctor.note import Note, info
from gatewright.sandbox import Job, Profile, SandboxError, backends_here, try_out

_TRIED = {"bubblewrap": Profile("bubblewrap"), "seatbelt": Profile("seatbelt")}


def back_ends() -> Iterator[Note]:
    for name, absence in backends_here().items():
        if name in _TRIED and absence is None:
            absence = _why_none_starts(_TRIED[name])
        if absence:
            yield info(f"the {name} back end is not available: {absence}")
        else:
            yield info(f"the {name} back end is available")


def _why_none_starts(profile: Profile) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        job = Job(replace(profile, write=(folder,)), ("/bin/sh",), folder, {}, folder, toolchains=True)
        try:
            try_out(job)
        except SandboxError as error:
            return str(error)
    return None
