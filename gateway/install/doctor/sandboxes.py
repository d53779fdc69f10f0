"""Which sandbox back ends this machine has. Having none is not a fault."""

from collections.abc import Iterator

from gatewright.gateway.install.doctor.note import Note, info
from gatewright.sandbox import backends_here


def back_ends() -> Iterator[Note]:
    for name, absence in backends_here().items():
        yield info(f"the {name} back end is {f'not available: {absence}' if absence else 'available'}")
