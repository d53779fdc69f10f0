"""Gatewright, a security gateway for AI agents.

The public interface is the `gatewright` command and the names in `__all__`, which docs/api.md describes.
Five packages do the work. In the repository they are the five top-level folders, linked into this one.

- `gateway`: the doors that calls come through, the gate that decides them, and the commands. Start here.
- `policies`: what a call would do, and whether a policy allows it.
- `detectors`: prompt injections, hidden text and secrets in a text.
- `audit`: the signed, hash-chained log of receipts.
- `sandbox`: confinement by bubblewrap, Seatbelt, a container or WASI.
"""

from gatewright._exports import lazy_exports
from gatewright.errors import GatewrightError, UsageError

TYPE_CHECKING = False  # every hook imports this file, and `typing` is slow to import
if TYPE_CHECKING:
    from gatewright.gateway.doors.api.gatekeeper import Allowed, Gatekeeper, Refused
    from gatewright.gateway.gate.claims.comparison import Discrepancy
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "gateway.doors.api.gatekeeper": "Allowed Gatekeeper Refused",
            "gateway.gate.claims.comparison": "Discrepancy",
        },
    )

__all__ = ["Allowed", "Discrepancy", "Gatekeeper", "GatewrightError", "Refused", "UsageError"]
