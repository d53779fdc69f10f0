"""What every client's event comes to, and what there is to say about it."""

import json
import math
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from gatewright.errors import UsageError

if TYPE_CHECKING:
    from gatewright.gateway.gate.secrets.showing import Hiding

Object = dict[str, Any]
Stage = Literal["before", "after", "prompt", "start", "end", "other"]

NOT_HIDDEN = "Gatewright warning: the policy keeps some or all of this result from you. Do not use it."

_STAGES: dict[Stage, str] = {
    "before": "PreToolUse BeforeTool preToolUse beforeShellExecution beforeMCPExecution beforeReadFile "
    "beforeTabFileRead before_tool_call tool.execute.before PreSkillShellCommand",
    "after": "PostToolUse PostToolUseFailure AfterTool postToolUse postToolUseFailure afterShellExecution "
    "afterMCPExecution afterFileEdit tool_result tool.execute.after",
    "prompt": "UserPromptSubmit BeforeAgent beforeSubmitPrompt before_agent_run chat.message",
    "start": "SessionStart sessionStart",
    "end": "Stop AfterAgent",
}


class Use(NamedTuple):
    """One use of a tool."""

    server: str  # the client itself, for a built-in tool
    tool: str
    arguments: Object
    folders: tuple[str, ...]
    id: object = None  # that the events before and after it share
    is_mcp: bool = False
    client_asks: bool = False  # it can put an `ask` to the person
    hiding: "Hiding" = "always"
    shows_result: bool = True  # to a hook
    # Where the client joins two names, so that ours are a guess: whether it could mean this server and tool.
    may_be: Callable[[str, str], bool] | None = None


class Result(NamedTuple):
    value: Any  # what the model would be shown
    failed: bool = False
    exited_zero: bool = False  # the client's own shell ran the command to its end, with status 0
    can_hide: bool = True  # the client lets a hook replace it


class Change(NamedTuple):
    """How a result must differ."""

    words: str  # a warning, or why it is withheld
    withheld: bool = False
    value: Any = None  # if there is one: the result in its own shape, redacted or emptied
    text: str = ""  # the same, for a client that takes only text


class Client(Protocol):
    """A module that translates. What it cannot read, it refuses with `UsageError`."""

    def use(self, event: Object) -> Use | None:
        """None if another of the client's events covers it."""

    def result(self, event: Object) -> Result | None:
        """None if the tool never ran."""

    def prompt(self, event: Object) -> str:
        """As much of it as a person wrote."""

    def objection(self, event: Object, verdict: str, words: str) -> Object: ...

    def change(self, event: Object, change: Change) -> Object: ...


def decode(data: bytes | str, what: str = "the event") -> Object:
    """Strictly, so that the client cannot have read it another way."""
    try:
        value = json.loads(data, object_pairs_hook=_unrepeated, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise UsageError(f"{what} is nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"{what} is not valid JSON ({error})") from None
    if not isinstance(value, dict):
        raise UsageError(f"{what} is not a JSON object")
    return value


def stage_of(event: Object) -> Stage:
    name = text(event, "hook_event_name")
    for stage, names in _STAGES.items():
        if name in names.split():
            return stage
    if event.keys() & {"tool_name", "tool_input", "command"}:
        raise UsageError("the event is about a tool, and its hook_event_name is not known")
    return "other"


def text(event: Object, key: str) -> str:
    if not isinstance(value := event.get(key), str) or not value:
        raise UsageError(f"the event has no {key}")
    return value


def arguments(event: Object) -> Object:
    value = event.get("tool_input")
    if isinstance(value, str):
        return decode(value or "{}", "tool_input")
    if not isinstance(value, dict):
        raise UsageError("the event has no tool_input object")
    return value


def typed(event: Object, until: re.Pattern[str]) -> str:
    """A prompt, up to the first mark of a message that no person wrote."""
    return until.split(str(event.get("prompt") or ""), maxsplit=1)[0]


def with_meant_paths(arguments: Object) -> Object:
    """Some clients take `@.env`, or `%2Eenv`, for `.env`. Such a path is judged in each of its readings."""
    meant = {}
    for key in arguments.keys() & {"path", "file_path", "absolute_path", "dir_path"}:
        if isinstance(path := arguments[key], str) and (path.startswith("@") or "%" in path):
            from urllib.parse import unquote

            bare = [path, path[1:], path[1:].lstrip("/\\")] if path.startswith("@") else [path]
            if len(readings := [*dict.fromkeys(filter(None, [*bare, *map(unquote, bare)]))]) > 1:
                meant[key] = readings
    return arguments | meant


def folders(*named: object) -> tuple[str, ...]:
    """Clients start a hook in their working folder, so that serves where the event names none."""
    found = [os.path.abspath(name) for name in named if isinstance(name, str) and name]
    return tuple(dict.fromkeys(found)) or (os.getcwd(),)


def working_folders(event: Object) -> tuple[str, ...]:
    """Those that an event names, if any."""
    roots = event.get("workspace_roots")
    named = roots if isinstance(roots, list) else [event.get("cwd")]
    return tuple(name for name in named if isinstance(name, str) and os.path.isabs(name))


def _unrepeated(pairs: list[tuple[str, Any]]) -> Object:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError("a number is out of range")
    return number
