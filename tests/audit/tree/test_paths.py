from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.audit import BadProof
from gatewright.audit.tree import paths
from gatewright.audit.tree.frontier import Frontier, hash_leaf, subtrees
from support import trees

LEAVES = [b"%d" % number for number in range(70)]
SIZES = range(1, 35)


@cache
def subtree(start, end):
    return trees.root(LEAVES[start:end])


def spoilt(hashes):
    for place, value in enumerate(hashes):
        yield [*hashes[:place], flipped(value), *hashes[place + 1 :]]
        yield [*hashes[:place], *hashes[place + 1 :]]
    yield [*hashes, bytes(32)]


def flipped(value):
    return bytes([value[0] ^ 1]) + value[1:]


def test_a_frontier_has_the_standard_root_and_can_be_taken_up_again():
    frontier = Frontier()
    for size, leaf in enumerate(LEAVES):
        assert frontier.root() == subtree(0, size)
        assert frontier.hashes == tuple(subtree(*span) for span in subtrees(0, size))
        frontier = Frontier(frontier.size, frontier.hashes)
        frontier.append(hash_leaf(leaf))
    with pytest.raises(ValueError, match="frontier of 2"):
        Frontier(3, [bytes(32)])


@given(st.integers(0, 1 << 40), st.integers(1, 1 << 40))
def test_subtrees_are_complete_and_leave_no_gap(start, length):
    spans = subtrees(start, start + length)
    assert [start, *(end for _, end in spans)] == [*(first for first, _ in spans), start + length]
    assert all((end - first).bit_count() == 1 and first % (end - first) == 0 for first, end in spans)


def test_every_small_inclusion_proof_holds_and_no_spoilt_one():
    for size in SIZES:
        for index in range(size):
            leaf, root = subtree(index, index + 1), subtree(0, size)
            hashes = [subtree(*span) for span in paths.inclusion_path(index, size)]
            paths.check_inclusion(leaf, index, size, root, hashes)
            wrong = [(leaf, index, size, root, each) for each in spoilt(hashes)]
            wrong += [(leaf, other, size, root, hashes) for other in range(size + 2) if other != index]
            wrong += [(flipped(leaf), index, size, root, hashes), (leaf, index, size, flipped(root), hashes)]
            for arguments in wrong:
                with pytest.raises(BadProof):
                    paths.check_inclusion(*arguments)


def test_every_small_consistency_proof_holds_and_no_spoilt_one():
    for size in (0, *SIZES):
        for old in range(size + 1):
            before, after = subtree(0, old), subtree(0, size)
            hashes = [subtree(*span) for span in paths.consistency_path(old, size)]
            paths.check_consistency(old, before, size, after, hashes)
            wrong = [(old, before, size, after, each) for each in spoilt(hashes)]
            wrong += [(old, flipped(before), size, after, hashes), (size + 1, before, size, after, hashes)]
            if old or not size:
                wrong.append((old, before, size, flipped(after), hashes))
            for arguments in wrong:
                with pytest.raises(BadProof):
                    paths.check_consistency(*arguments)
