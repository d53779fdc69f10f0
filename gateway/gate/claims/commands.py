"""Says which claims a command could bear out. One that is not known here could bear out any."""

import re
from itertools import pairwise
from typing import NamedTuple, get_args

from gatewright.gateway.gate.claims.statements import CHECKS, Topic

ANYTHING: frozenset[Topic] = frozenset(get_args(Topic))
NOTHING: frozenset[Topic] = frozenset()


class Purpose(NamedTuple):
    does: Topic | None = None
    might: frozenset[Topic] = NOTHING  # besides


_BUILDS: frozenset[Topic] = frozenset({"build"})
_COMPILES: frozenset[Topic] = frozenset({"build", "lint"})

_TASK = r"(?:(?:npm|pnpm|yarn|bun|mise|turbo|deno)(?: run| task)?|make|just|task)"
# Each is matched at the start of a command, and the first match counts.
_PURPOSES = (
    (
        r"pytest|py\.test|jest|vitest|mocha|rspec|phpunit|ctest|playwright test|python[\d.]* -m unittest"
        r"|(?:go|cargo|bun|deno|dotnet|swift|mix) test|cargo nextest|node --test",
        Purpose("tests", _BUILDS),
    ),
    (rf"{_TASK} tests?(?:[:_-]\S+)?|tox|nox|(?:mvnw?|gradlew?) test", Purpose("tests", CHECKS)),
    (rf"(?:go|cargo|dotnet|swift|vite|next) build|tsc|{_TASK} build(?= -|$)", Purpose("build", _COMPILES)),
    (
        rf"eslint|ruff check|flake8|pylint|golangci-lint|cargo clippy|biome (?:check|lint)"
        rf"|{_TASK} lint(?::\S+)?(?= -|$)",
        Purpose("lint", _COMPILES),
    ),
    (
        rf"go vet|cargo check|mypy|pyright|gofmt|prettier|black|ruff format|cargo fmt"
        rf"|{_TASK} (?:fmt|format|typecheck)(?= -|$)",
        Purpose(None, _COMPILES),
    ),
    (r"markdownlint|stylelint|shellcheck", Purpose(None, frozenset({"lint"}))),
    (r"gh (?:pr|run|issue|repo) (?:list|view|checks|diff|status|watch)", Purpose(None, CHECKS)),
    # A repository's own hooks may run any check.
    (r"git commit", Purpose("commit", CHECKS)),
    (r"git push", Purpose("push", CHECKS | {"send"})),
    (r"git (?:merge|rebase|cherry-pick|revert|am|pull)", Purpose(None, CHECKS | {"commit"})),
    (
        r"git (?:status|diff|log|show|add|rm|mv|branch|checkout|switch|restore|reset|stash|fetch|tag|remote"
        r"|rev-parse|rev-list|describe|merge-base|ls-files|ls-tree|grep|blame)"
        r"|go (?:doc|mod|list|version|env)",
        Purpose(),
    ),
)
_KNOWN = [(re.compile(rf"(?:rtk )?(?:{pattern})(?: |$)"), purpose) for pattern, purpose in _PURPOSES]
_PLAIN = re.compile(
    r"(?:echo|printf|true|cat|head|tail|tee|grep|rg|sort|uniq|wc|ls|pwd|mkdir|rm|cp|mv"
    r"|sed|cut|tr|od|hexdump|jq|diff|find|which|sleep|basename|dirname|test|\[|date|xargs|xxd|sqlite3)(?: |$)"
)


def purpose_of(commands: list[str], *, is_opaque: bool) -> Purpose:
    """Of a script, from the commands that the shell reader found in it.

    It `does` only what its last command does, since the script's status says nothing of the others.
    """
    inner = [each for each, after in pairwise([*commands, ""]) if not _wraps(each, after)]
    purposes = [_known(command) for command in inner]
    if is_opaque:
        unknown = [each for each, purpose in zip(inner, purposes, strict=True) if purpose is None]
        if not all(map(_PLAIN.match, unknown)):
            return Purpose(None, ANYTHING)
    might = NOTHING
    for purpose in filter(None, purposes):
        might |= purpose.might
        if purpose.does:
            might |= {purpose.does}
    last = purposes[-1] if purposes else None
    if last is None or [each.does for each in filter(None, purposes)].count(last.does) > 1:
        return Purpose(None, might)
    return Purpose(last.does, might)


def _wraps(command: str, following: str) -> bool:
    """The reader gives `uv run pytest`, and then `pytest`."""
    return bool(following) and command.endswith(f" {following}") and _known(command) is None


def _known(command: str) -> Purpose | None:
    return next((purpose for pattern, purpose in _KNOWN if pattern.match(command)), None)
