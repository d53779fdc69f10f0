"""The hash of any subtree of the log as it stands on disk."""

import os
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.anchor import path_in
from gatewright.audit.errors import BadProof, BadRecord, Diverged, LogError, NoLog, Pruned, unusable_log
from gatewright.audit.keys.succession import log_id, survey
from gatewright.audit.tree import cache, pieces
from gatewright.audit.tree.checkpoint import Checkpoint, read_unverified
from gatewright.audit.tree.frontier import EMPTY_ROOT, Frontier, hash_node, split, subtrees
from gatewright.audit.tree.pieces import Piece


class Tree:
    """The Merkle tree of the whole lines that the log has now. Raises BadRecord unless they are a chain.

    Leaves count from 0, so the leaves from `start` to `end` are seq `start + 1` to `end`.
    """

    def __init__(self, home: Path) -> None:
        self._hashes: dict[tuple[int, int], bytes] = {}
        self._pieces: list[tuple[Piece, Path]] = []
        self.size = self.pruned = 0
        head = record.EMPTY.hash
        anchor, paths = survey(home)
        if not paths:
            raise NoLog(segments.folder_in(home))
        if anchor:
            self.size = self.pruned = anchor.seq
            head = anchor.head
            self._hashes.update(zip(subtrees(0, anchor.seq), anchor.hashes, strict=True))

        known = cache.load(home)
        summaries = {}
        for path in paths:
            first = segments.first_seq(path)
            if first != self.size + 1:
                raise BadRecord(path, 1, self.size + 1, f"the segment is named for seq {first}")
            summary = summaries[path.name] = pieces.summarise(path, head, known.get(path.name))
            head = summary.head
            for piece in summary.pieces:
                self._pieces.append((piece, path))
                self._hashes[piece.start, piece.end] = piece.root
                self.size = piece.end
        if anchor and (anchor.receipt > self.size or self.line(anchor.receipt - 1) != anchor.line[:-1]):
            raise BadRecord(path_in(home), 1, anchor.receipt, "the anchor is not a copy of that receipt")
        if summaries != known:
            cache.save(home, summaries)

    def root(self, size: int) -> bytes:
        return self.subtree(0, size) if size else EMPTY_ROOT

    def subtree(self, start: int, end: int) -> bytes:
        found = self._hashes.get((start, end))
        if found:
            return found
        if end <= self.pruned and end - start == 1:
            raise Pruned(self.pruned)
        if end - start == 1:
            piece, path = self._piece_at(start)
            for index, (_, leaf) in enumerate(pieces.leaves(path, piece), piece.start):
                self._hashes[index, index + 1] = leaf
            return self._hashes[start, end]
        middle = start + split(end - start)
        return hash_node(self.subtree(start, middle), self.subtree(middle, end))

    def line(self, index: int) -> bytes:
        if index < self.pruned:
            raise Pruned(self.pruned)
        piece, path = self._piece_at(index)
        return pieces.line_at(path, piece, index)

    def extends(self, checkpoint: Checkpoint) -> bool:
        """Whether the checkpoint's tree is the beginning of this one. Raises Pruned if that is lost."""
        return checkpoint.size <= self.size and self.root(checkpoint.size) == checkpoint.root

    def _piece_at(self, index: int) -> tuple[Piece, Path]:
        return self._pieces[bisect_right(self._pieces, index, key=lambda pair: pair[0].start) - 1]


def frontier_at(home: Path, size: int) -> Frontier:
    """Returns the tree's frontier for an anchor.

    It refuses a log that contradicts its last checkpoint, since pruning would hide that.
    """
    try:
        tree = consistent_tree(home)
        if not 0 <= size <= tree.size:
            raise LogError(f"the log has {tree.size:,} receipts, not {size:,}.")
        return Frontier(size, [tree.subtree(*each) for each in subtrees(0, size)])
    except OSError as error:
        raise unusable_log(error, home) from error


def consistent_tree(home: Path) -> Tree:
    """Returns the tree, after checking that it extends the last checkpoint that was signed here."""
    path = last_signed_path(home)
    try:
        last = read_unverified(path.read_bytes())  # before the log, which can then only be longer
    except FileNotFoundError:
        return Tree(home)
    except BadProof as error:
        raise LogError(f"{path} is damaged: {error}. Put the newest checkpoint in its place.") from None
    tree = Tree(home)
    with suppress(Pruned):  # it was compared before the pruning
        if not tree.extends(last):
            how = f"cut to {tree.size:,} receipts" if tree.size < last.size else "rewritten"
            raise Diverged(
                f"the log was {how} after a checkpoint of {last.size:,} was signed, which is kept as {path}. "
                "Restore the log, or run `gatewright audit recover`."
            )
    return tree


def last_signed_path(home: Path) -> Path:
    return home / "checkpoints" / f"{log_id(home)}.checkpoint"


def log_size(home: Path) -> int:
    """The last receipt's seq, by one look at the end of the log. Nothing is checked."""
    try:
        for path in segments.listing(segments.folder_in(home))[-1:]:
            with path.open("rb") as file:
                line = segments.read_tail(file.fileno(), file.seek(0, os.SEEK_END)).line
            return record.read_envelope(line).seq if line else segments.first_seq(path) - 1
    except OSError as error:
        raise unusable_log(error, home) from error
    except (ValueError, RecursionError) as error:
        raise LogError(
            f"the log does not end in a receipt: {error}. Run `gatewright audit verify`."
        ) from None
    return 0
