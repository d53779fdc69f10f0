"""Derives lemmas that hold in every reachable session, which leave the search few states to visit."""

from collections.abc import Iterator, Sequence

from gatewright.policies.analysis.search import Search
from gatewright.policies.analysis.sessions import Move, run
from gatewright.policies.call import LABELS


def teach(search: Search, moves: Sequence[Move]) -> None:
    """From here on `search` finds no session that has done a thing without what that takes or brings."""
    past = range(len(search.space.vocabulary.sorts["past"].sets))
    ways = {number: [move for move in moves if number in move.done] for number in past}
    for number, own in ways.items():
        for consequence in [*_consequences(search, number, own)]:
            search.forbid([f"done({number})", f"not {consequence}"])
    while barred := [number for number, own in ways.items() if not _first_times(search, number, own)]:
        for number in barred:
            search.forbid([f"done({number})"])
            del ways[number]


def _consequences(search: Search, number: int, ways: Sequence[Move]) -> Iterator[str]:
    """Labels and `did` only grow, so what held once it was first done holds for good."""
    if not (needs := _first_times(search, number, ways)):
        return
    ways = [move for move in ways if move.group in needs]
    yield from (f"session({label})" for label in LABELS if all(label in move.labels for move in ways))
    for other in frozenset.intersection(*(needs[move.group] | move.done for move in ways)) - {number}:
        without = [move for move in ways if other not in move.done]
        if not _first_times(search, number, without, f"not done({other})"):
            yield f"done({other})"


def _first_times(
    search: Search, number: int, ways: Sequence[Move], *conditions: str
) -> dict[int | None, frozenset[int]]:
    """The tools that can be the first to do it, each with the past of one session in which it is."""
    groups = {move.group for move in ways if move.group is not None}
    runs = {group: run(search, group, [f"not done({number})", *conditions]) for group in groups}
    return {group: frozenset(map(int, found.values("done"))) for group, found in runs.items() if found}
