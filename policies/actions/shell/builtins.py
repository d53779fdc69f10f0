"""Follows the builtins that change the shell's own state, such as `cd`, `export` and `eval`."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from gatewright.policies.actions.shell.credentials import names_credential_file
from gatewright.policies.actions.shell.expansion import ASSIGNMENT
from gatewright.policies.actions.shell.footprint import STANDARD_INPUT, Footprint
from gatewright.policies.actions.shell.values import UNKNOWN, Evaluate, State, Value, joined

DECLARING = ("export", "declare", "typeset", "local", "readonly")
_READING = ("read", "mapfile", "readarray", "getopts", "let", "unset")
NAMES = frozenset(
    {
        "cd",
        "pushd",
        "popd",
        "eval",
        "source",
        ".",
        "trap",
        "alias",
        "exit",
        "set",
        "shift",
        "shopt",
        *DECLARING,
        *_READING,
    }
)

_HARMLESS = re.compile(r"LANG|LC_\w+|TZ|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|CI")
# Exported already, or read by the shell itself.
_POTENT = re.compile(
    r"\w*PATH|IFS|HOME|(OLD)?PWD|ENV|PS4|GLOBIGNORE|RANDOM|OPTIND|(BASH|LD_|DYLD_|GIT_)\w*|\w*PAGER"
)
_HARMLESS_SETTINGS = re.compile(r"[-+][euxv]*o?|pipefail|errexit|nounset|xtrace")
_FILE_TEST = re.compile(r"-[a-hkprsuwxGLNOS]")


def run(
    argv: Sequence[Value], state: State, stdin: Value, footprint: Footprint, evaluate: Evaluate
) -> tuple[list[State], list[State]]:
    """The states after it succeeds, and after it fails."""
    name = argv[0].text
    words = list(argv[1:])
    operands = [word for word in words if not re.match(r"-.", word.text)]
    if name in ("cd", "pushd", "popd"):
        return _change_folder(name, operands, state, footprint)
    if name == "exit":
        return [], []
    if name in DECLARING:
        if len(operands) < len(words) or name == "readonly":
            footprint.doubt()
        for word in operands:
            word = (
                word if "=" in word.text else replace(state.get(word.text) or UNKNOWN, text=f"{word.text}+=")
            )
            state = assign(word, state, footprint, exported=name == "export")
        return [state], []
    if name == "set" and all(word.known and _HARMLESS_SETTINGS.fullmatch(word.text) for word in words):
        return [state], []
    footprint.effects.command([word.text for word in argv])
    after = [state]
    if name == "eval":
        after, _ = evaluate(joined(words[1:] if words[:1] == [Value("--")] else words, " "), state, stdin)
        return after, after
    footprint.doubt()
    if name in ("source", ".") and operands:
        footprint.touch("read", operands[0], state)
        footprint.execute(operands[0], state)
        code = stdin if operands[0].text in STANDARD_INPUT else footprint.content(operands[0], state)
        after, _ = evaluate(code, state, UNKNOWN)
    elif name in ("trap", "alias"):
        for word in operands[: 1 if name == "trap" else None]:
            evaluate(word.saying(word.text.partition("=")[2]) if name == "alias" else word, state, stdin)
    elif name == "shopt":  # such as `dotglob`, which this variable turns on too
        after = [state.set("GLOBIGNORE", UNKNOWN)]
    elif name in ("set", "shift"):
        after = [with_parameters(state, operands if name == "set" else [UNKNOWN] * 9)]
    elif name in _READING:
        read = Value(stdin.text.strip(), False, stdin.downloaded, sources=stdin.sources, typed=stdin.typed)
        lines = stdin.lines or [read]
        names = [word.text.partition("=")[0] for word in operands] or ["REPLY"]
        after = [_with_all(state, names, line) for line in lines]
    return after, after


def assign(word: Value, state: State, footprint: Footprint, *, exported: bool = False) -> State:
    if not (found := ASSIGNMENT.match(word.text)):
        footprint.doubt()
        return state
    name, value = found[1], word.saying(word.text[found.end() :], word.raw[found.end() :])
    if (exported or name in os.environ or _POTENT.fullmatch(name)) and not _HARMLESS.fullmatch(name):
        footprint.doubt()
        if exported and "/" in value.text and names_credential_file(name):
            footprint.use(value, state)
        elif exported and "/" in value.text:
            footprint.guess(value, state, "read")
    return state.set(name, joined([state.get(name) or UNKNOWN, value]) if found[2] else value)


def with_parameters(state: State, words: Sequence[Value]) -> State:
    every = replace(joined(list(words), " "), lines=tuple(words))
    for name, word in [*zip("123456789", words, strict=False), ("@", every), ("*", every)]:
        state = state.set(name, word)
    return state


def test(words: Sequence[Value], state: State, footprint: Footprint) -> None:
    texts = [word.text for word in words]
    # These evaluate an operand as arithmetic, and a subscript in that can run a command.
    if {"-v", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"}.intersection(texts):
        footprint.doubt()
    for operator, word in zip(texts, words[1:], strict=False):
        if _FILE_TEST.fullmatch(operator):
            footprint.look(word, state)


def enter(folder: Value, state: State, footprint: Footprint) -> State:
    lost = not folder.known or folder.beneath or (state.lost and not folder.text.startswith("/"))
    if lost:
        footprint.doubt()
    if folder.text.startswith("$"):
        return replace(state, lost=True)
    footprint.effects.guess_file(folder.text, ["exec"], folders=state.folders)
    places = footprint.places(folder, state)
    if ".." in folder.text:  # `cd -P`, and every program, go up from where a link leads
        places += [os.path.realpath(os.path.join(f, footprint.usable(folder))) for f in state.folders]
    present = [place for place in places if os.path.isdir(place)]
    return replace(state, folders=tuple(dict.fromkeys(present or places)), lost=lost)


def _change_folder(
    name: str, operands: list[Value], state: State, footprint: Footprint
) -> tuple[list[State], list[State]]:
    here = Value(state.folders[0], known=len(state.folders) == 1 and not state.lost)
    if name == "popd":
        folder = state.get("DIRSTACK") or UNKNOWN
    elif not operands:
        folder = (state.get("HOME") or Value(os.path.expanduser("~"))) if name == "cd" else UNKNOWN
    elif operands[0].text == "-":
        folder = state.get("OLDPWD") or UNKNOWN
    else:
        folder = replace(operands[0], known=False) if state.get("CDPATH") else operands[0]
    moved = enter(folder, state, footprint).set("OLDPWD", here)
    if name != "cd":
        moved = moved.set("DIRSTACK", here if name == "pushd" else UNKNOWN)
    there = all(f in footprint.made or (os.path.isdir(f) and os.access(f, os.X_OK)) for f in moved.folders)
    certain = there and not moved.lost and len(operands) < 2 and not footprint.deleted
    return [moved], [] if certain else [state]


def _with_all(state: State, names: Sequence[str], value: Value) -> State:
    for name in names:
        state = state.set(name, value)
    return state
