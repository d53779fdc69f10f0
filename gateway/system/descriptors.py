"""The limit on open files, which is usually 1,024, or 256 on macOS."""

import resource
from contextlib import suppress


def allow_descriptors(needed: int) -> None:
    """Raises the limit on open files, as far as the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
