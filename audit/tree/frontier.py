"""The hashes of RFC 6962, and a tree that is built from a stream of leaves."""

from collections.abc import Iterable
from hashlib import sha256

EMPTY_ROOT = sha256().digest()


def hash_leaf(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def hash_node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def split(size: int) -> int:
    """How many of a tree's leaves are in its left half."""
    return 1 << (size - 1).bit_length() - 1


def subtrees(start: int, end: int) -> list[tuple[int, int]]:
    """The fewest complete subtrees, each as (start, end), that hold just the leaves from `start` to `end`."""
    found = []
    while start < end:
        widest = 1 << (end - start).bit_length() - 1
        width = min(widest, start & -start or widest)
        found.append((start, start + width))
        start += width
    return found


class Frontier:
    """All that is needed of a tree to extend it: the roots of its complete subtrees, largest first."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self._hashes = list(hashes)
        if size < 0 or [len(each) for each in self._hashes] != [len(EMPTY_ROOT)] * size.bit_count():
            raise ValueError(f"a tree of {size} leaves has a frontier of {size.bit_count()} SHA-256 hashes")

    @property
    def hashes(self) -> tuple[bytes, ...]:
        return tuple(self._hashes)

    def append(self, leaf_hash: bytes) -> None:
        node = leaf_hash
        carry = self.size
        while carry & 1:
            node = hash_node(self._hashes.pop(), node)
            carry >>= 1
        self._hashes.append(node)
        self.size += 1

    def root(self) -> bytes:
        node = self._hashes[-1] if self._hashes else EMPTY_ROOT
        for left in reversed(self._hashes[:-1]):
            node = hash_node(left, node)
        return node
