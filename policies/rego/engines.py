"""Evaluates a call in each of a policy's Rego engines, and gathers the ids of the rules that fire."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from gatewright.policies.call import Action, Call, Session, UndecidableError
from gatewright.policies.language.loader import RESERVED
from gatewright.policies.language.rules import Rego, RegoBundle, RegoFile, RegoServer
from gatewright.policies.language.sources import PolicyError
from gatewright.policies.rego.cache import Cache
from gatewright.policies.rego.document import document

MAX_GIVEN = 1024
MAX_IDS = 32  # in each set; one more stands for the rest
MAX_ID_LENGTH = 200

Ids = tuple[tuple[str, tuple[str, ...]], ...]  # `deny` and `ask`, each with its ids if it has any

_ADVICE = 'Write rules such as: deny contains "my-id" if input.tool == "deploy"'


class Engine(Protocol):
    name: str

    def evaluate(self, document: bytes) -> dict[str, object]:
        """The values of `deny` and `ask`, where they are defined. Raises `UndecidableError`."""


class Opinions(NamedTuple):
    enforced: Ids
    whole: Ids | None  # None if Rego that is only observed failed


class Engines:
    def __init__(
        self, enforced: Sequence[Rego], whole: Sequence[Rego], home: Path, taken: Collection[str]
    ) -> None:
        """`taken` are the ids of the policy's other rules. Raises `PolicyError`."""
        cache = Cache(home)
        engines = {unit: _engine(unit, cache) for unit in dict.fromkeys([*_units(whole), *_units(enforced)])}
        self._enforced, self._whole = ([engines[unit] for unit in _units(rego)] for rego in (enforced, whole))
        self._taken = taken

    def opinions(self, action: Action, session: Session, mask: Callable[[str], str]) -> Opinions:
        asked = document(action, session) if self._enforced else None
        said = {engine: _ask(engine, asked) for engine in self._enforced if asked}
        enforced = self._ids(said.values(), mask)
        if self._whole == self._enforced:
            return Opinions(enforced, enforced)
        try:
            asked = asked or document(action, session)
            heard = [said[engine] if engine in said else _ask(engine, asked) for engine in self._whole]
        except UndecidableError:
            return Opinions(enforced, None)
        return Opinions(enforced, self._ids(heard, mask))

    def _ids(self, answers: Collection[Ids], mask: Callable[[str], str]) -> Ids:
        gathered: dict[str, set[str]] = {}
        for answer in answers:
            for verdict, ids in answer:
                gathered.setdefault(verdict, set()).update(self._tidy(mask(id)) for id in ids)
        return tuple((verdict, _some(sorted(gathered[verdict]))) for verdict in sorted(gathered))

    def _tidy(self, id: str) -> str:
        """An id may be the agent's own text. It must not pass for another rule's, nor break a line."""
        if not id.strip() or id.startswith(RESERVED) or id in self._taken:
            id = f"rego/{id}"
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in id[: MAX_ID_LENGTH + 1])
        return shown if len(shown) <= MAX_ID_LENGTH else f"{shown[: MAX_ID_LENGTH - 19]}...{_tag(id)}"


def _units(rego: Sequence[Rego]) -> list[tuple[Rego, ...]]:
    """The files are one program, as they would be to opa. A bundle or a server stands alone."""
    files = tuple({piece.identity: piece for piece in rego if isinstance(piece, RegoFile)}.values())
    others = [(piece,) for piece in dict.fromkeys(rego) if not isinstance(piece, RegoFile)]
    return [files, *others] if files else [*others]


def _engine(unit: tuple[Rego, ...], cache: Cache) -> Engine:
    if isinstance(first := unit[0], RegoServer):
        from gatewright.policies.rego.remote import Remote  # a third of a second

        return Remote(first)
    from gatewright.policies.rego.compiler import compile_files
    from gatewright.policies.rego.embedded import Embedded

    files = [piece for piece in unit if isinstance(piece, RegoFile)]
    archive = first.archive if isinstance(first, RegoBundle) else compile_files(files, cache)
    name = str(first.path) if isinstance(first, RegoBundle) else ", ".join(str(file.path) for file in files)
    _try_out(engine := Embedded(name, archive, cache, files))
    return engine


def _try_out(engine: Engine) -> None:
    """Rules of the wrong shape would refuse every call, so they had better fail the load."""
    try:
        answer = engine.evaluate(document(Action(Call("tools/call", "server", "tool"), ()), Session()))
    except UndecidableError:
        return  # that may be down to this call
    try:
        _checked(answer)
    except UndecidableError as error:
        raise PolicyError(f"{engine.name}: {error}. {_ADVICE}") from None


def _ask(engine: Engine, asked: bytes) -> Ids:
    try:
        return _checked(engine.evaluate(asked))
    except UndecidableError as error:
        raise UndecidableError(f"the Rego in {engine.name} failed: {error}") from None


def _checked(answer: dict[str, object]) -> Ids:
    if not answer:
        raise UndecidableError("package gatewright defines neither `deny` nor `ask` as a set")
    found = {}
    for verdict, ids in answer.items():
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise UndecidableError(f"`{verdict}` must be a set of strings")
        if len(ids) > MAX_GIVEN:
            raise UndecidableError(f"`{verdict}` holds more than {MAX_GIVEN:,} ids")
        if ids:
            found[verdict] = tuple(ids)
    return tuple(found.items())


def _some(ids: list[str]) -> tuple[str, ...]:
    rest = ids[MAX_IDS:]
    return (*ids[:MAX_IDS], f"rego/{len(rest)}-more-{_tag(repr(rest))}") if rest else tuple(ids)


def _tag(text: str) -> str:
    """Keeps apart what was cut, so that approving one id never approves another."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
