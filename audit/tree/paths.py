"""The inclusion and consistency proofs of RFC 6962, section 2.1: which hashes they hold, and their checks."""

from collections.abc import Sequence

from gatewright.audit.errors import BadProof
from gatewright.audit.tree.frontier import EMPTY_ROOT, hash_node, split

Span = tuple[int, int]  # a subtree's leaves: from the first, up to but without the second


def inclusion_path(index: int, size: int) -> list[Span]:
    """The subtrees beside the way from a leaf up to the root."""
    path = []
    start = 0
    end = size
    while end - start > 1:
        middle = start + split(end - start)
        if index < middle:
            path.append((middle, end))
            end = middle
        else:
            path.append((start, middle))
            start = middle
    return path[::-1]


def check_inclusion(leaf: bytes, index: int, size: int, root: bytes, hashes: Sequence[bytes]) -> None:
    if index >= size:
        raise BadProof(f"a tree of {size:,} receipts has no index {index:,}")
    node = leaf
    for (start, _), sibling in _paired(inclusion_path(index, size), hashes):
        node = hash_node(sibling, node) if start < index else hash_node(node, sibling)
    if node != root:
        raise BadProof("the receipt and the hashes do not add up to the checkpoint's root")


def consistency_path(old: int, size: int) -> list[Span]:
    """The old tree's last complete subtree, unless that is all of it, and then those beside the way up."""
    if old in (0, size):
        return []
    start = old - (old & -old)
    above = [span for span in inclusion_path(old - 1, size) if not start <= span[0] < old]
    return [(start, old), *above] if start else above


def check_consistency(old: int, old_root: bytes, size: int, root: bytes, hashes: Sequence[bytes]) -> None:
    if old > size:
        raise BadProof(f"a tree of {size:,} receipts cannot follow one of {old:,}")
    before = after = old_root
    for (start, end), given in _paired(consistency_path(old, size), hashes):
        if end == old:
            before = after = given
        elif start < old:
            before = hash_node(given, before)
            after = hash_node(given, after)
        else:
            after = hash_node(after, given)
    if old == 0 < size:
        before, after = EMPTY_ROOT, root  # every tree extends the empty one
    if (before, after) != (old_root, root):
        raise BadProof("the hashes do not lead from the earlier checkpoint to the later one")


def _paired(path: list[Span], hashes: Sequence[bytes]) -> list[tuple[Span, bytes]]:
    if len(path) != len(hashes):
        raise BadProof(f"it should have {len(path)} hashes, and has {len(hashes)}")
    return list(zip(path, hashes, strict=True))
