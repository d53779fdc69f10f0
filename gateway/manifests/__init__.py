"""Signed tool definitions.

- A *manifest* is what `vet` found of one release of a server: its tools, effects and profile (`manifest`).
- It travels in a DSSE *envelope* (`dsse`), signed with a publisher's or a reviewer's key (`keys`).
- A home keeps each manifest that it accepts, so that an older one cannot come back (`store`).

`gate/signed_tools.py` applies them to a listing. Start at `manifest.py`.
"""

from gatewright.errors import UsageError


class ManifestError(UsageError):
    """A manifest or a key that cannot be used. The message says why."""
