"""Which matches name the target of an effect."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from policies.call import TARGET_KEYS, Effect, TargetKey
from policies.language.rules import Match
from policies.matching.globs import fold
from policies.matching.patterns import Patterns

MOST_SEARCHED = 20_000


class Named(NamedTuple):
    surely: frozenset[str]
    maybe: frozenset[str]  # by a link on the way to it, or by something inside it


NOTHING = Named(frozenset(), frozenset())


class Targets:
    def __init__(self, matches: Sequence[Match]) -> None:
        # An effect has one target, so a match with two target keys is true of none.
        single = [match for match in matches if len(target_keys(match)) == 1]
        globs = [(glob, match.name) for match in single for glob in match.path]
        self._paths = Patterns((glob.names, name) for glob, name in globs)
        self._parents = Patterns((glob.parents, name) for glob, name in globs if glob.parents)
        self._hosts = Patterns((regex, match.name) for match in single for regex in match.host)
        self._recipients = Patterns((regex, match.name) for match in single for regex in match.to)
        self._commands = Patterns((regex, match.name) for match in single for regex in match.command)
        self._deep = {name for glob, name in globs if glob.deep}
        self._deep_anchored = {name for glob, name in globs if glob.deep and glob.anchored}

    def naming(self, effect: Effect) -> Named:
        if effect.path is not None:
            return self._naming_path(effect, effect.path)
        if effect.host is not None:
            names = self._hosts.match(f"{effect.host}:{effect.port or ''}")
        elif effect.to is not None:
            names = self._recipients.match(effect.to)
        elif effect.command:
            names = self._commands.match("\0".join(effect.command))
        else:
            return NOTHING
        return Named(frozenset(names), frozenset())

    def _naming_path(self, effect: Effect, path: str) -> Named:
        surely = frozenset(self._paths.match(fold(path)))
        maybe = {name for alias in effect.aliases for name in self._paths.match(fold(alias))}
        if effect.tree:
            maybe.update(name for each in (path, *effect.aliases) for name in self._parents.match(fold(each)))
            # A file that matches `**/name` still does after its folder has moved. Only deleting it matters.
            sought = self._deep if effect.kind == "delete" else self._deep_anchored
            maybe |= self._inside(path, sought - surely - maybe)
        return Named(surely, frozenset(maybe - surely))

    def _inside(self, folder: str, sought: set[str]) -> set[str]:
        found: set[str] = set()
        for count, path in enumerate(_beneath(folder) if sought else ()):
            if count >= MOST_SEARCHED:
                return sought  # too large to search, so it may hold any of them
            found.update(sought.intersection(self._paths.match(fold(path))))
        return found


def target_keys(match: Match) -> list[TargetKey]:
    return [key for key in TARGET_KEYS if getattr(match, key)]


def _beneath(top: str) -> Iterable[str]:
    for folder, folders, files in os.walk(top):
        for name in (*folders, *files):
            yield os.path.join(folder, name)
