"""Finds the matches whose patterns cover an effect's target."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.policies.actions import view
from gatewright.policies.call import KINDS, TARGET_KEYS, Effect, TargetKey
from gatewright.policies.matching.globs import fold
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import Patterns

MAX_FILES_SEARCHED = 20_000


class Named(NamedTuple):
    """The matches that cover a target, by the names that facts give them."""

    surely: frozenset[str]
    maybe: frozenset[str]  # by a link on the way to it, or by something inside it


NOTHING = Named(frozenset(), frozenset())


class SearchBudget:
    """How many more files may be looked at for one call."""

    def __init__(self) -> None:
        self.left = MAX_FILES_SEARCHED


class Targets:
    """An index of the path, host, recipient, table and command patterns of a policy's matches."""

    def __init__(self, matches: Sequence[Match]) -> None:
        globs = [(glob, aim(match, "path"), match) for match in matches for glob in match.path]
        self._paths = Patterns((glob.names, name) for glob, name, _ in globs)
        self._parents = Patterns((glob.parents, name) for glob, name, _ in globs if glob.parents)
        self._hosts = Patterns((regex, aim(m, "host")) for m in matches for regex in m.host)
        self._recipients = Patterns((regex, aim(m, "to")) for m in matches for regex in m.to)
        self._tables = Patterns((regex, aim(m, "table")) for m in matches for regex in m.table)
        self._commands = Patterns((regex, aim(m, "command")) for m in matches for regex in m.command)
        # A file that matches `**/name` still does after its folder has moved. Only deleting it matters.
        self._sought = {
            kind: {
                name
                for glob, name, match in globs
                if glob.deep and (glob.anchored or kind == "delete")
                if kind in (match.effect or KINDS) or kind == "opaque"
            }
            for kind in KINDS
        }

    def matching(self, effect: Effect, budget: SearchBudget) -> Named:
        """Finds the matches that cover the effect's target."""
        if effect.path is not None:
            return self._matching_path(effect, effect.path, budget)
        if effect.host is not None:
            names = self._hosts.match(f"{effect.host}:{effect.port or ''}")
        elif effect.to is not None:
            names = self._recipients.match(effect.to)
        elif effect.table is not None:
            names = self._tables.match(effect.table)
        elif effect.command:
            names = self._commands.match("\0".join(effect.command))
        else:
            return NOTHING
        return Named(frozenset(names), frozenset())

    def _matching_path(self, effect: Effect, path: str, budget: SearchBudget) -> Named:
        surely = frozenset(self._paths.match(fold(path)))
        if surely and effect.mere_word and self._is_like_any_word(path, surely):
            return NOTHING
        maybe = {name for alias in effect.aliases for name in self._paths.match(fold(alias))}
        if effect.tree and not os.path.isfile(path):
            maybe.update(name for each in (path, *effect.aliases) for name in self._parents.match(fold(each)))
            maybe |= self._inside(path, self._sought[effect.kind] - surely - maybe, budget)
        return Named(surely, frozenset(maybe - surely))

    def _is_like_any_word(self, path: str, names: frozenset[str]) -> bool:
        """Whether a missing file matches only the rules that any name in its folder would.

        A rule on the server's whole folder would otherwise take every word of every call for a file.
        """
        other = os.path.join(os.path.dirname(path), "\0")
        return not os.path.lexists(path) and names == frozenset(self._paths.match(fold(other)))

    def _inside(self, folder: str, sought: set[str], budget: SearchBudget) -> set[str]:
        """Those of the `sought` matches that cover some file beneath the folder."""
        found: set[str] = set()
        if not sought:
            return found
        for path in _beneath(folder):
            budget.left -= 1
            found.update(sought.intersection(self._paths.match(fold(path))))
            if found == sought or budget.left < 0:
                return sought  # what is too large to search may hold any of them
        return found


def target_keys(match: Match) -> list[TargetKey]:
    return [key for key in TARGET_KEYS if getattr(match, key)]


def aim(match: Match, key: TargetKey) -> str:
    """The name by which facts refer to one target key of a match."""
    return match.name if len(target_keys(match)) == 1 else f"{match.name}#{key}"


def _beneath(top: str) -> Iterator[str]:
    if not view.is_visible(top):
        return
    for folder, folders, files in os.walk(top):
        for name in (*folders, *files):
            yield os.path.join(folder, name)
