"""An archived policy, read as untrusted input, and the verdicts that it gives."""

import functools
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gatewright.errors import GatewrightError
from gatewright.policies.archive.writing import VERSION, digest_of
from gatewright.policies.asp.trial import PastLimitError, solve_apart
from gatewright.policies.call import VERDICTS, Verdict

_STRING = r'"(?:[^"\\\n\0]|\\["\\n])*+"'
_WORD, _PART = r"[a-z][a-z_]*", r"[1-9][0-9]{0,3}"
# Only what describes a call. `allow("x")` or `_default(allow)` among the facts would be a rule of its own.
_FACT = re.compile(
    rf"governed|(?:session|flag)\({_WORD}\)|rego\((?:deny|ask)\)|(?:guessed|unknown)\({_PART}\)"
    rf"|part\({_PART},{_WORD}\)|(?:call|maybe_call|server|tool|task|did)\({_STRING}\)"
    rf"|(?:maybe_)?target\({_STRING},{_PART}\)"
)
_REGO_ID = re.compile(rf"rego\((deny|ask),({_STRING})\)")
# With no comments, clingo and this expression cannot disagree about where a string ends.
_FORBIDDEN = re.compile(
    r'#(?!(?:show|count|sum|min|max|true|false|inf|sup)\b)[a-z]{0,16}|:~|[%@"]|[^\n -~]', re.ASCII
)


class UnusableArchiveError(GatewrightError):
    """It is not the document that was signed for, or cannot be run. The message says which."""


class NoVerdictError(GatewrightError):
    """The gate could not have reached a verdict from these facts."""


class Derived(NamedTuple):
    verdict: Verdict
    rules: tuple[str, ...]
    outranked: tuple[str, ...]  # they fired too, with a milder verdict


class ArchivedRule(Struct, frozen=True):
    verdict: Verdict
    reason: str
    approvers: tuple[str, ...] = ()


class Program(Struct, frozen=True):
    asp: str
    reads: frozenset[str]  # the inputs that users' own rules look at
    rego: bool


class Document(Struct, frozen=True):
    governed: frozenset[str]
    rules: dict[str, ArchivedRule]
    limits: dict[str, str]
    meaning: str
    enforced: Program
    observed: Program | None


class ArchivedPolicy:
    def __init__(self, data: bytes, digest: str) -> None:
        """Raises `UnusableArchiveError`."""
        if digest_of(data) != digest:
            raise UnusableArchiveError("it has been edited or swapped, and no longer has that digest")
        self.document = document = _read(data)
        for text in (document.meaning, document.enforced.asp, (document.observed or document.enforced).asp):
            if found := _FORBIDDEN.search(re.sub(_STRING, " ", text)):
                raise UnusableArchiveError(f"its program holds {found[0]!r}, which no policy may")
        self._solve = functools.lru_cache(maxsize=4096)(self._run)
        self._past_limit: str | None = None

    def derive(self, facts: Sequence[str], *, observed: bool = False) -> Derived:
        """Raises `NoVerdictError`, `UnusableArchiveError`, or `UndecidableError` if no process can solve."""
        program = (observed and self.document.observed) or self.document.enforced
        atoms, ids = _split(facts)
        if ids and not program.rego:
            raise NoVerdictError("its facts hold what Rego said, and the policy has no Rego")
        # A caller's name that no rule reads would only keep like calls from sharing an answer.
        unread = tuple(f"{name}(" for name in ("server", "tool", "task", "did") if name not in program.reads)
        answer = self._solve(program, frozenset(atom for atom in atoms if not atom.startswith(unread)))
        if answer is None:
            raise NoVerdictError("the policy has no single answer for its facts")
        rules, outranked = (
            tuple(sorted({id for word in words for id in ids.get(word, [word])})) for words in answer[1:]
        )
        return Derived(answer.verdict, rules, outranked)

    def _run(self, program: Program, atoms: frozenset[str]) -> Derived | None:
        if self._past_limit is None:  # or each receipt that names it could spend the whole limit again
            try:
                facts = "".join(f"{atom}.\n" for atom in sorted(atoms))
                return _strictest(solve_apart(f"{facts}{self.document.meaning}\n{program.asp}"))
            except PastLimitError as error:
                self._past_limit = str(error)
        raise UnusableArchiveError(self._past_limit)


def _read(data: bytes) -> Document:
    try:
        members = json.loads(data)
        if (version := members["v"]) != VERSION:
            raise UnusableArchiveError(f"it has format {version!r:.20}, which needs a later Gatewright")
        return msgspec.convert(members, Document)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise UnusableArchiveError("it is not an archived policy") from None


def _split(facts: Sequence[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The facts for the solver, and the ids that `rego(deny)` and `rego(ask)` stand for."""
    atoms: list[str] = []
    ids: dict[str, list[str]] = {}
    for fact in facts:
        if _FACT.fullmatch(fact):
            atoms.append(fact)
        elif named := _REGO_ID.fullmatch(fact):
            id = re.sub(r'\\{4}|\\"', lambda escape: escape[0][-1], named[2][1:-1])
            ids.setdefault(f"rego({named[1]})", []).append(id)
        else:
            raise NoVerdictError(f"{fact[:80]!r} is not a fact about a call")
    if ids.keys() != {atom for atom in atoms if atom.startswith("rego(")}:
        raise NoVerdictError("its facts disagree about what Rego said")
    return atoms, ids


def _strictest(models: Sequence[dict[str, list[str]]]) -> Derived | None:
    """There must be one answer set for each reading of the open matches, and one verdict in each."""
    readings = {frozenset(model["_taken"]) for model in models}
    if not models or not len(models) == len(readings) == 2 ** len(models[0]["_open"]):
        return None
    answers = []
    for model in models:
        if not (found := [verdict for verdict in VERDICTS if [verdict] == model["_verdict"]]):
            return None
        outranked = set(model["_against"]).difference(model["_because"])
        answers.append(Derived(found[0], tuple(sorted(model["_because"])), tuple(sorted(outranked))))
    return max(answers, key=lambda answer: (VERDICTS.index(answer.verdict), answer))
