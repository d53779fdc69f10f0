"""Searches the states that a session can reach, breadth first."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gatewright.policies.analysis import sorts
from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.analysis.scenario import Content
from gatewright.policies.analysis.search import Instance, Search

MAX_STATES = 50_000
MAX_FIXED_CLAIMS = 6


class Move(NamedTuple):
    group: int | None  # of the tool that is called, if any is
    labels: frozenset[str]
    done: frozenset[int] = frozenset()
    content: Content | None = "nothing"  # None if the labels come from no text at all
    oddness: int = 0


class State(NamedTuple):
    """Labels and `did` only grow, so there is an end to these."""

    caller: tuple[str, ...]  # conditions
    labels: frozenset[str] = frozenset()
    done: frozenset[int] = frozenset()


class Visit(NamedTuple):
    state: State
    path: tuple[tuple[State, Move, Instance | None], ...]


def walk(
    search: Search,
    moves: Sequence[Move],
    about_labels: Callable[[frozenset[str]], list[str]],
    goal: Sequence[str],
) -> Iterator[tuple[Visit, list[str]]]:
    """Each state, with the conditions that put the solver in it. The first to meet `goal` is a nearest one.

    A call that asks counts as one that runs, since a person may say yes.
    """
    past = range(len(search.space.vocabulary.sorts["past"].sets))
    order, distance = itertools.count(), _distance(search, moves, goal)
    pending = [((0, 0, 0), next(order), (0, 0), Visit(State(caller), ())) for caller in _callers(search)]
    costs = {visit.state: cost for *_, cost, visit in pending}
    while pending:
        *_, cost, (state, path) = heapq.heappop(pending)
        if cost > costs[state]:
            continue
        here = [
            *state.caller,
            *about_labels(state.labels),
            *(_if(n in state.done, f"done({n})") for n in past),
        ]
        yield Visit(state, path), here
        runs: dict[int | None, Instance | None] = {}
        for move in moves:
            then = State(state.caller, state.labels | move.labels, state.done | move.done)
            price = cost[0] + 1, cost[1] + move.oddness
            if then in costs and costs[then] <= price:
                continue
            if move.group is not None and move.group not in runs:
                runs[move.group] = run(search, move.group, here)
            if move.group is None or runs[move.group]:
                costs[then] = price
                step = state, move, runs.get(move.group)
                rank = price[0] + (left := distance(then)), left, price[1]
                heapq.heappush(pending, (rank, next(order), price, Visit(then, (*path, step))))
        if len(costs) > MAX_STATES:
            raise TooIntricateError


def exactly(labels: frozenset[str], among: frozenset[str]) -> list[str]:
    return [_if(label in labels, f"session({label})") for label in sorted(among)]


def run(search: Search, group: int, here: Sequence[str]) -> Instance | None:
    call = f"chosen({group})"
    return search.find(call, "verdict(policy,allow)", *here) or search.find(
        call, "verdict(policy,ask)", *here
    )


def _distance(search: Search, moves: Sequence[Move], goal: Sequence[str]) -> Callable[[State], int]:
    """The fewest calls that could be left. It spares trying ten prerequisites in every order."""
    found = search.find(*goal)
    done = map(int, found.values("done")) if found else ()
    needed = frozenset(number for number in done if not search.find(*goal, f"not done({number})"))
    stride = max([1, *(len(move.done & needed) for move in moves)])
    return lambda state: math.ceil(len(needed - state.done) / stride)


def _callers(search: Search) -> Iterator[tuple[str, ...]]:
    """The principal, the claims and the task stay the same all through a session."""
    tasks: list[tuple[str, ...]] = [("not open(task,task)",)]
    if search.space.vocabulary.sorts["task"].sets or "task" in search.space.varying:
        tasks += [("open(task,task)", *conditions) for conditions in _classes(search, "task")]
    callers = itertools.product(_classes(search, "principal"), _claims(search), tasks)
    return (principal + claims + task for principal, claims, task in callers)


def _claims(search: Search) -> list[tuple[str, ...]]:
    """Each choice of claims, the fewest first.

    With too many to try, each call may choose afresh. That only adds sessions, so a proof still holds.
    """
    count = len(search.space.vocabulary.sorts["claim"].sets)
    choices = itertools.product((False, True), repeat=count if count <= MAX_FIXED_CLAIMS else 0)
    return [tuple(_if(has, f"claimed({n})") for n, has in enumerate(c)) for c in sorted(choices, key=sum)]


def _classes(search: Search, key: str) -> Iterator[tuple[str, ...]]:
    sort = search.space.vocabulary.sorts[key]
    for count, inside in enumerate(sorts.classes(sort)):
        if count > MAX_STATES // 100:
            raise TooIntricateError
        yield tuple(_if(number in inside, f"in({key},{key},{number})") for number in range(len(sort.sets)))


def _if(truth: bool, atom: str) -> str:
    return atom if truth else f"not {atom}"
