"""The rules that keep an agent away from the gateway's own controls. No policy can switch them off."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from gatewright import errors
from gatewright.policies.call import Effect
from gatewright.policies.client_settings import guarded_paths
from gatewright.policies.in_use import files_in_use
from gatewright.policies.language.rules import Rule
from gatewright.policies.layers.files import ORGANISATION_FILE, PROJECT_FILE
from gatewright.policies.matching.globs import PathGlob, escape_glob, exact_path, fold, name_glob, path_globs
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import literal
from gatewright.policies.matching.targets import NOTHING, SearchBudget, Targets

# Variables that name a file with the gateway's settings or secrets.
OWN_FILES = (
    "GATEWRIGHT_SETTINGS",
    "GATEWRIGHT_KEY_FILE",
    "GATEWRIGHT_DATABASE_URL_FILE",
    "GATEWRIGHT_CHECKPOINT_TOKEN_FILE",
)
PACKAGE = Path(errors.__file__).parent  # the `gatewright` package, wherever this file lies in it
_IS_CHECKOUT = (PACKAGE / "gateway").is_symlink()
_TOP_FOLDER = PACKAGE.parents[1] if _IS_CHECKOUT else PACKAGE.parent  # the repository, or site-packages
# OpenClaw loads this code from where it is installed, and it is that client's only hook. It lies outside
# the package, for the reason that pyproject.toml gives.
OPENCLAW_PLUGIN = (_TOP_FOLDER / "gateway" / "doors" / "hooks" / "openclaw_plugin").resolve()
OWN_COMMANDS = (
    "approvals {allow,deny,watch}",
    "session {halt,resume,reset,dismiss}",
    "tools accept",
    "manifest {key,add}",
    "vet",  # an admission pins tools, and satisfies a policy that requires one
    "tokens {create,revoke}",
    "team {invite,revoke,publish,join,leave,sync}",
    "policy init",
    "audit {rotate,prune,recover,ship}",
    "audit checkpoint",  # `--to` would post the endpoint's token, or write a file, where no rule sees it
    "staged {commit,discard}",
    "undo {restore,diff}",  # a diff shows files that a rule may keep from the agent
    "{install,uninstall,console}",
    "hook",  # a forged prompt event would vouch for destinations
    "run --login",
)
_MAX_LINKS = 40  # Linux follows no more


def control_rules(home: Path, policy_files: Iterable[Path]) -> dict[str, Rule]:
    in_use = files_in_use(home)
    files = [*policy_files, *map(Path, sorted(in_use.fixed)), *_installation()]
    secrets = [*private_files(), *map(Path, sorted(in_use.secret))]
    own_files = tuple(glob for path in files for glob in (*exact_path(str(path)), *_links_to(path)))
    private = tuple(glob for path in secrets for glob in (*exact_path(str(path)), *_links_to(path)))
    rules = [
        _rule(
            "gatewright/home",
            "Gatewright's keys, receipts and state are out of the agent's reach.",
            Match("", path=(*exact_path(str(home)), *private)),
            *_unlinking([home, *secrets]),
        ),
        _rule(
            "gatewright/policy",
            "The agent may not change the policy, the settings or the code that govern it.",
            Match("", effect=("write", "delete"), path=(*own_files, *_layer_files())),
            *_unlinking(files),
        ),
        _rule(
            "gatewright/client-settings",
            "The agent may not change which servers and hooks its client runs.",
            Match("", effect=("write", "delete"), path=(*guarded_paths(), *exact_path(str(OPENCLAW_PLUGIN)))),
        ),
        _rule(
            "gatewright/commands",
            "Approving calls and configuring Gatewright is for a person to do.",
            Match("", command=_own_commands()),
        ),
    ]
    return {rule.id: rule for rule in rules}


def private_files() -> list[Path]:
    """Those outside the home that are as private as it is. The settings may hold a password."""
    named = filter(None, (os.environ.get(variable, "").strip() for variable in OWN_FILES))
    return [Path(os.path.abspath(os.path.expanduser(name))) for name in named]


def reaching_controls(effects: Iterable[Effect], controls: Targets) -> list[Effect]:
    """Those of a tool's undeclared `effects` that no declaration may explain away, as guesses."""
    budget = SearchBudget()
    return [
        # Saying what an opaque tool does to a file is what declarations are for.
        replace(effect, guessed=True, kind="read" if effect.kind == "opaque" else effect.kind)
        for effect in effects
        if controls.matching(effect, budget) != NOTHING
    ]


def _layer_files() -> list[PathGlob]:
    """Whether or not they exist. They are not searched for: a project may be deleted with its policy."""
    patterns = (escape_glob(str(ORGANISATION_FILE)), f"**/{PROJECT_FILE}")
    return [replace(glob, deep=False) for each in patterns for glob in path_globs(each, restricts=True)]


def _installation() -> list[Path]:
    """A hook would run edited code at its next event. A checkout is left open, to be worked on."""
    if PACKAGE.parent.name not in ("site-packages", "dist-packages"):
        return []
    return [PACKAGE, Path(sys.prefix, "bin", "gatewright")]


def _links_to(path: Path) -> Iterator[PathGlob]:
    """Whoever turns a link on the way, such as a ConfigMap's `..data`, chooses the file."""
    if os.path.realpath(path) == os.path.abspath(path):
        return
    spelt = path.parents  # a tool that works in a linked folder names the link, and means the folder
    for _ in range(_MAX_LINKS):
        if (link := next(filter(os.path.islink, (*reversed(path.parents), path)), None)) is None:
            return
        try:
            path = link.parent / link.readlink() / path.relative_to(link)
        except OSError:  # it has just been replaced, which will be seen as an edit
            return
        if link not in spelt:
            yield PathGlob(literal(fold(os.path.abspath(link))), None)
        yield from exact_path(str(path))


def _unlinking(paths: Iterable[Path]) -> list[Match]:
    """A linked folder that a path spells out may be worked in. Once it is gone, another can take its name."""
    links = {os.path.abspath(folder) for path in paths for folder in path.parents if os.path.islink(folder)}
    globs = tuple(PathGlob(literal(fold(link)), None) for link in sorted(links))
    return [Match("", effect=("delete",), path=globs)] if globs else []


def _rule(id: str, reason: str, *matches: Match) -> Rule:
    named = (replace(match, name=f"{id}/{n}" if n else id) for n, match in enumerate(matches))
    return Rule(id, "deny", tuple(named), reason=reason, fixed=True)


def _own_commands() -> tuple[str, ...]:
    """Only as the program: `echo` may say these words. `Effects.launched` finds them behind a launcher."""
    return tuple(rf"gatewright{''.join(map(_later, words.split()))}(?:\x00.*)?" for words in OWN_COMMANDS)


def _later(word: str) -> str:
    """Only options can come before a subcommand. Before an option, so can the values of others."""
    skipped = r"[^\x00]*" if word.startswith("-") else r"-[^\x00]*"
    return rf"\x00(?:{skipped}\x00)*{name_glob(word)}"
