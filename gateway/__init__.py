"""The gate, the doors and the command line.

Its public interface is the `gatewright` command, and these names, which docs/api.md describes.
"""

TYPE_CHECKING = False  # every command imports this file, and `typing` is slow to import
if TYPE_CHECKING:
    from gateway.direct.gatekeeper import Allowed, Gatekeeper, Refused
    from gateway.errors import UsageError

__all__ = ["Allowed", "Gatekeeper", "Refused", "UsageError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gateway.direct import gatekeeper

    return getattr(gatekeeper, name)
