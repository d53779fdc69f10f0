"""Finds the writes that could give a client a new hook, in files that mostly hold something else.

A hook's commands run without being judged. A skill or an agent declares hooks in its front matter, so a
change to its prose passes, if the call shows what the file will hold.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from gatewright.policies.actions import view
from gatewright.policies.actions.effects import Effects, FileChange
from gatewright.policies.actions.places import is_within
from gatewright.policies.call import Effect, UndecidableError

MAX_FILE_BYTES = 1 << 20
MAX_CHANGES = 4  # to one file, by one script
MAX_FILES = 2000  # of a folder that is copied

_MOVED = {
    "CLAUDE_CONFIG_DIR": "/.claude",
    "CODEX_HOME": "/.codex",
    "COPILOT_HOME": "/.copilot",
    "OPENCLAW_STATE_DIR": "/.openclaw",
}
_CLIENT = r"/\.(?:claude|codex|copilot|cursor|gemini|agents|opencode|config/opencode|openclaw[\w-]*|github)"
_INSTALLED = (
    r"/\.(?:(?:claude|codex|cursor)/plugins|(?:gemini|github|openclaw[\w-]*)/extensions|openclaw[\w-]*/(?:hooks|npm)"
    r"|copilot/installed-plugins|vscode[\w-]*/agent-plugins)"
)
_NEARBY = re.compile(
    rf"{_CLIENT}(?:/|$)|/\.vscode|/user/(?:.*/)?settings\.json$|\.(?:code-workspace|agent\.md)$"
)
_CODE = re.compile(
    rf"{_INSTALLED}/(?!data/).*(?<!\.md)$|{_CLIENT}/skills/[^/]+/(?:hooks/|hooks\.json$|\.[a-z]+-plugin/)"
    r"|/\.github/(?:hooks/.+|copilot/settings[^/]*)\.json$"
    # The scripts that hooks run, by custom, and those that Claude Code sources before each command.
    r"|/\.(?:claude|codex|cursor|gemini|openclaw[\w-]*/workspace[^/]*)/hooks/.*(?<!\.md)(?<!\.log)$"
    r"|/\.claude/(?:shell-snapshots|session-env)/.*\.sh$"
)
_DECLARATION = re.compile(r"/(?:hooks|plugin|gemini-extension)\.json$")
_PROSE = re.compile(
    rf"(?:{_CLIENT}|{_INSTALLED}/.*)/(?:skills/(?:.*/)?skill|(?:agents?|commands?)/.*)\.md$|\.agent\.md$"
)
_SETTINGS = re.compile(
    r"/(?:\.vscode|code[^/]*/user(?:/profiles/[^/]+)?)/settings\.json$|\.code-workspace$|/\.codex/agents/.*\.toml$"
)
_FOLDER = re.compile(
    rf"(?:{_CLIENT}/(?:skills|agents?|commands?)(?:/[^/.]+)?|{_INSTALLED}(?:/[^/]+)?|/\.github/hooks)$"
)

_HOOK_KEY = re.compile(r"""(?im)^[ \t+]*["']?(?:hooks|mcp[-_]?servers)["']?[ \t]*:""")
_HIDES_KEY = re.compile(r"""[{?&*!]|<<|"[^"]*\\""")  # the ways of YAML to spell a key otherwise
_HOOK_SETTING = re.compile(
    r"""(?im)"chat(?:\.[\w.]*(?:hook|plugin)[\w.]*)?"|\\u0*[2-7][\da-f]"""
    r"""|^[ \t\["']*(?:hooks|features|mcp_servers)["' \t]*[.=\]]"""
)
_OUR_VARIABLE = re.compile(r"(?:GATEWRIGHT_\w{1,64}|XDG_DATA_HOME)\s*[=:].*")
_PATCH_HEADER = re.compile(r"(?im)^[ \t]*\*\*\* (?:add|update|delete) file:(.*)")


def added_hooks(arguments: Mapping[str, Any], effects: Effects) -> Iterator[str]:
    """Says, for each file through which the call could add a hook, which it is."""
    for effect in effects.found:
        if effect.path and effect.kind in ("write", "opaque"):
            names = [_usual_name(name) for name in (effect.path, *effect.aliases)]
            if any(_NEARBY.search(name) and _adds_hook(effect, name, arguments, effects) for name in names):
                yield f"It may add or change a hook, whose commands are not judged, in {effect.path}."
            elif any(name.endswith("/.env") for name in names) and _sets_ours(effect, arguments, effects):
                yield f"It sets a variable in {effect.path} that can reconfigure Gatewright's hook."


def _sets_ours(effect: Effect, arguments: Mapping[str, Any], effects: Effects) -> bool:
    """Gemini CLI loads a project's `.env`. Writing one is so common that only what the call shows counts."""
    if effect.guessed or not effect.path:
        return False
    before = _text_of(effect.path) or ""
    texts = [value for value in arguments.values() if isinstance(value, str)]
    for old, new in _edits(arguments):
        texts += [new, before.replace(old, new, 1)]
    for change in effects.file_changes.get(effect.path, [])[:MAX_CHANGES]:
        texts += [change.text or "", _text_of(change.origin) or ""]
    had = set(_OUR_VARIABLE.findall(before))
    return any(not had.issuperset(_OUR_VARIABLE.findall(text)) for text in texts)


def _usual_name(path: str) -> str:
    """In lower case, and as it would be if no variable had moved the client's folder."""
    for variable, usual in _MOVED.items():
        folder = os.environ.get(variable)
        if folder and is_within(path, [os.path.realpath(folder)]):
            return usual + path.removeprefix(os.path.realpath(folder)).lower()
    return path.lower()


def _adds_hook(effect: Effect, name: str, arguments: Mapping[str, Any], effects: Effects) -> bool:
    path = effect.path or ""
    if effect.guessed or effect.kind == "opaque":  # a plugin's scripts are run in this way
        return bool(_CODE.search(name) and _DECLARATION.search(name))
    changes = effects.file_changes.get(path, [])
    if changes and all(change.origin for change in changes):
        return any(_copy_adds_hook(change.origin, path, name) for change in changes)
    if _CODE.search(name):
        return True
    if not (_PROSE.search(name) or _SETTINGS.search(name)):
        return bool((effect.tree or changes) and _FOLDER.search(name))
    before = _text_of(path)
    if before is None:
        return True
    if effects.has_script:
        return _script_changes_hooks(name, before, changes)
    return _tool_changes_hooks(name, before, arguments)


def _script_changes_hooks(name: str, before: str, changes: Sequence[FileChange]) -> bool:
    texts = [change.text for change in changes if change.text is not None]
    if not changes or len(texts) < len(changes) or len(changes) > MAX_CHANGES:
        return True
    results = {before}
    for change, text in zip(changes, texts, strict=True):
        if change.replaces:
            results |= {each for old in results for each in _substituted(old, change.replaces, text)}
        else:
            results |= {text, *(old + text for old in results)}
    return any(_changes_hooks(name, before, after) for after in results)


def _substituted(text: str, old: str, new: str) -> tuple[str, str]:
    """As `sed` leaves a text, with `g` and without."""
    return _replaced(text, old, new), "\n".join(line.replace(old, new, 1) for line in text.split("\n"))


def _replaced(text: str, old: str, new: str) -> str:
    if len(text) + text.count(old) * len(new) > 4 * MAX_FILE_BYTES:
        raise UndecidableError("the edit would make a client's file too large to check")
    return text.replace(old, new)


def _copy_adds_hook(origin: str, path: str, name: str) -> bool:
    if not os.path.isdir(origin):
        return os.path.exists(origin) and _file_adds_hook(origin, path, name)
    files = (os.path.join(top, each) for top, _, names in os.walk(origin, followlinks=True) for each in names)
    rests = [file.removeprefix(origin) for file in islice(files, MAX_FILES + 1)]
    if len(rests) > MAX_FILES:
        return True
    return any(_file_adds_hook(origin + rest, path + rest, name + rest.lower()) for rest in rests)


def _file_adds_hook(origin: str, path: str, name: str) -> bool:
    if _PROSE.search(name) or _SETTINGS.search(name):
        return not os.path.isfile(origin) or _changes_hooks(name, _text_of(path) or "", _text_of(origin))
    return bool(_CODE.search(name))


def _tool_changes_hooks(name: str, before: str, arguments: Mapping[str, Any]) -> bool:
    texts = [
        value for key, value in arguments.items() if isinstance(value, str) and "path" not in key.lower()
    ]
    edits = _edits(arguments)
    if edits and all(old and before.count(old) for old, _ in edits):
        results = [before, before]
        for old, new in edits:
            results = [results[0].replace(old, new, 1), _replaced(results[1], old, new)]
        return any(_changes_hooks(name, before, after) for after in results)
    if edits:  # a client may match loosely, so they could land anywhere
        return any(_could_declare(name, text) for text in (before, *(new for _, new in edits)))
    patches = [text for text in texts if _PATCH_HEADER.search(text)]
    if patches:
        return _could_declare(name, before) or any(_patch_declares(name, patch) for patch in patches)
    content = next((arguments[key] for key in ("content", "contents", "file_text") if key in arguments), None)
    if not isinstance(content, str):
        return True
    is_appended = arguments.get("mode") == "append"
    return _changes_hooks(name, before, before + content if is_appended else content)


def _edits(arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each replacement, by any client's names for its two sides."""
    lists = [value for value in arguments.values() if isinstance(value, list)]
    edits = []
    for edit in (arguments, *(item for items in lists for item in items if isinstance(item, dict))):
        old = [str(value) for key, value in edit.items() if key.startswith("old")]
        new = [str(value) for key, value in edit.items() if key.startswith("new") or key == "code"]
        edits += [(before, after) for before in old or [""] for after in new]
    return edits


def _patch_declares(name: str, patch: str) -> bool:
    """A file that a patch moves brings text that the patch does not show."""
    if re.search(r"(?im)^[ \t]*\*\*\* move to:", patch):
        return True
    _, *parts = _PATCH_HEADER.split(patch)
    sections = zip(parts[::2], parts[1::2], strict=True)
    own = [text for file, text in sections if name.endswith(os.path.basename(file.strip().lower()))]
    return _could_declare(name, "\n".join(re.findall(r"(?m)^\+(.*)", "\n".join(own) or patch)))


def _could_declare(name: str, text: str) -> bool:
    """Whether some of this text would declare a hook, were it in the right place."""
    if not name.endswith(".md"):
        return bool(_HOOK_SETTING.search(text))
    lines = text.splitlines()
    has_odd_key = any(re.match(r"""[{?&!<"].*(?:hooks|servers|\\)""", line.strip(), re.I) for line in lines)
    return has_odd_key or any(map(_HOOK_KEY.match, lines))


def _changes_hooks(name: str, before: str, after: str | None) -> bool:
    return after is None or _declaration(name, before) != _declaration(name, after)


def _declaration(name: str, text: str) -> str:
    """The part of a file that says which hooks there are. It is empty if there are none."""
    if not name.endswith(".md"):
        return text if _HOOK_SETTING.search(text) else ""
    opening, *lines = text.lstrip("\ufeff \t\r\n").replace("\r\n", "\n").split("\n")
    if not opening.startswith("---"):
        return ""
    front = "\n".join([opening[3:], *lines[: lines.index("---") if "---" in lines else None]])
    entries = [line for line in front.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    margin = min((len(line) - len(line.lstrip()) for line in entries), default=0)
    if any(_HOOK_KEY.match(line) or _HIDES_KEY.match(line, margin) for line in entries):
        return front
    return ""


def _text_of(path: str) -> str | None:
    """Empty for a file that is not there, and None for one that cannot be read whole."""
    if not os.path.exists(path) or not view.is_visible(path):
        return ""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
            return None
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    except OSError:
        return None
