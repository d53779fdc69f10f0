"""Takes the shell commands out of a skill's files."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple

import yaml

# The client runs `inline` commands and `hook`s by itself. A `script` is bundled for the agent to run,
# and so is `code` in another language. An `example` stands in the text.
Role = Literal["inline", "hook", "script", "code", "example"]

_FENCE = re.compile(r"(?ms)^[ \t>]*(`{3,}|~{3,})[ \t]*([^\s`]*)[^\n`]*\n(.*?)(?:^[ \t>]*\1|\Z)")
_SHELLS = frozenset({"", "sh", "bash", "zsh", "shell", "console", "terminal"})
_INLINE = re.compile(r"(?<!\S)!`([^`]+)`")
_GEMINI_INLINE = re.compile(r"!\{((?:[^{}]|\{\{?[^{}]*\}\}?)+)\}")
_SPAN = re.compile(r"(?<![`!])`([a-z][\w./-]* [^`\n]+)`")
_PROMPT = re.compile(r"(?m)^\$ ")
_FRONT_MATTER = re.compile(r"(?s)\ufeff?---\s*\n(.*?)\n---")
_SHELL_SCRIPT = re.compile(r"#![^\n]*\b(?:ba|z|da|k)?sh\b")
_PROSE = (".md", ".mdc", ".toml", ".txt", "rules")
_INTERPRETERS = {
    ".py": "python3 -c",
    ".js": "node -e",
    ".mjs": "node -e",
    ".cjs": "node -e",
    ".ts": "node -e",
}


class Command(NamedTuple):
    role: Role
    text: str
    line: int


def is_prose(path: str) -> bool:
    return path.endswith(_PROSE)


def commands_in(path: str, text: str) -> Iterator[Command]:
    if path.endswith((".sh", ".bash", ".zsh")) or _SHELL_SCRIPT.match(text):
        yield Command("script", text, 1)
    elif path.endswith(".json"):
        yield from _declared(text, is_json=True)
    elif is_prose(path):
        yield from _in_prose(path, text)
    for suffix, interpreter in _INTERPRETERS.items():
        if path.endswith(suffix):
            yield Command("code", f"{interpreter} {shlex.quote(text)}", 1)


def _in_prose(path: str, text: str) -> Iterator[Command]:
    def line_of(match: re.Match[str]) -> int:
        return text.count("\n", 0, match.start()) + 1

    front = _FRONT_MATTER.match(text)
    if front:
        yield from _declared(front[1], is_json=False)
    for match in (_GEMINI_INLINE if path.endswith(".toml") else _INLINE).finditer(text):
        yield Command("inline", match[1], line_of(match))
    for match in _FENCE.finditer(text):
        if match[2] == "!":
            yield Command("inline", match[3], line_of(match))
        elif match[2].lower() in _SHELLS:
            yield Command("example", _PROMPT.sub("", textwrap.dedent(match[3])), line_of(match))
    for match in _SPAN.finditer(text):
        yield Command("example", match[1], line_of(match))


def _declared(text: str, *, is_json: bool) -> Iterator[Command]:
    """The commands of hooks and MCP servers, however deep they lie."""
    try:
        pending = [json.loads(text) if is_json else yaml.safe_load(text)]
    except (ValueError, RecursionError, yaml.YAMLError):
        # Clients forgive front matter that is not quite YAML.
        pending = [{"command": line.strip("\"'")} for line in re.findall(r"(?m)\bcommand\"?: *(.+)$", text)]
    seen = set()  # YAML's aliases can make a circle
    while pending:
        value = pending.pop()
        if id(value) in seen or not isinstance(value, dict | list):
            continue
        seen.add(id(value))
        if isinstance(value, list):
            pending += value
            continue
        pending += value.values()
        command = value.get("command") or value.get("bash")
        arguments = value.get("args")
        if isinstance(command, str):
            words = (
                [each for each in arguments if isinstance(each, str)] if isinstance(arguments, list) else []
            )
            yield Command("hook", f"{command} {shlex.join(words)}".strip(), 1)
