"""Keeps glibc's allocator from holding on to what the scanning threads have freed."""

import ctypes
import sys

_M_ARENA_MAX = -8  # from malloc.h

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")


def share_one_arena() -> None:
    """Makes all threads share one heap.

    Call it before threads start. Each would get a heap of its own, and keep that at its largest.
    """
    if _LIBC and _IS_GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """Return free pages to the system, from the middle of the heap too."""
    if _LIBC and _IS_GLIBC:
        _LIBC.malloc_trim(0)
