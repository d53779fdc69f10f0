"""Infers the effects of an undeclared tool from its name, its schema and its arguments."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from msgspec.structs import replace

from gatewright.policies.actions import paths, urls
from gatewright.policies.actions.arguments import (
    CHOOSERS,
    Argument,
    chosen_operations,
    member,
    name_words,
    schema_properties,
)
from gatewright.policies.actions.effects import FILE_KINDS, Effects
from gatewright.policies.actions.languages import Language, is_program, languages_of, wrapped_program
from gatewright.policies.actions.loss.tools import of_tool
from gatewright.policies.actions.shell import reduce_argv, reduce_shell
from gatewright.policies.actions.sql import reduce_sql
from gatewright.policies.actions.verbs import VERBS
from gatewright.policies.call import Action, Call, Effect, Kind

Verb = Kind | Literal["move", "copy"]
Role = Literal["content", "path", "source", "destination", "folder", "url", "recipient", "shell", "sql"]


def _table(rows: Mapping[Any, str]) -> dict[str, Any]:
    return {word: meaning for meaning, row in rows.items() for word in row.split()}


_VERBS: dict[str, tuple[Verb, ...]] = _table({
    ("read",): "get read list search find show view describe lookup inspect check count stat cat grep glob "
    "ls retrieve load open diff compare browse summarize calculate compute convert validate echo",
    ("write",): "write create update edit set add put insert append save modify patch replace make mkdir "
    "overwrite touch store mark assign close cancel schedule reschedule apply upsert change toggle",
    ("write", "pay"): "reserve book",
    ("delete",): "delete remove rm rmdir unlink wipe erase destroy drop purge truncate clear prune",
    ("exec",): "run exec execute eval spawn launch start stop restart kill deploy install",
    ("fetch",): "fetch navigate visit crawl scrape curl wget goto",
    ("fetch", "write"): "download",
    ("send",): "send publish share invite forward reply notify upload submit broadcast tweet push",
    ("pay",): "pay purchase buy sell withdraw refund",
    ("admin",): "grant revoke chmod chown ban promote",
    ("move",): "move mv rename",
    ("copy",): "copy cp",
})  # fmt: skip
# As often nouns (`get_post`), so they count only in a name that has no other verb.
_WEAK_VERBS: dict[str, tuple[Verb, ...]] = _table({
    ("read",): "status log info history",
    ("write",): "commit",
    ("delete",): "trash",
    ("exec",): "bash shell sh terminal command",
    ("fetch",): "http request",
    ("send",): "post email mail message comment",
    ("pay",): "transfer charge",
})  # fmt: skip
# Seldom nouns, so they count straight after another verb too (`search_replace`).
_SECOND_VERBS = frozenset(
    {"replace", "write", "overwrite", "append", "insert", "modify", "rename", "execute"}
)
# A name with one of these, or of one word, leaves it to an argument to say what is done.
_GENERIC = frozenset(
    "manage manager management generic api tool action actions operation operations ops resource".split()  # noqa: SIM905
)
_SENDING_METHODS = frozenset({"post", "put", "patch"})
_MONEY = frozenset({"money", "payment", "funds", "transaction", "transfer", "payout"})
_PRIVILEGE = frozenset({"permission", "permissions", "role", "roles", "password", "acl", "collaborator"})

# By the last word of an argument's name.
_ROLES: dict[str, Role] = _table({
    "content": "content contents text body message subject title description comment note summary string str",
    "path": "path paths file files filename filenames filepath dir directory directories folder attachment "
    "attachments",
    "source": "source src from",
    "destination": "destination dest dst target",
    "folder": "cwd workdir",
    "url": "url urls uri link endpoint website webhook host hostname",
    "recipient": "to cc bcc recipient recipients email emails participants attendees channel user username "
    "phone iban payee account guests invitees beneficiary wallet",
    "shell": "command cmd",
    "sql": "sql",
})  # fmt: skip
_FORMATS: dict[str, Role] = _table({"url": "uri url", "path": "path file-path directory-path"})
_OUTPUT = frozenset({"dest", "destination", "dst", "output", "out", "save"})
_NEW_PLACE = _OUTPUT | {"new", "to", "target"}
_INPUT = frozenset({"source", "src", "from", "input", "template", "attachment", "attachments"})
_BASES = frozenset({("dir",), ("directory",), ("folder",), ("root",)})
_ARGV = frozenset({("args",), ("arguments",), ("argv",)})
_PROSE = re.compile(r"\w[\w,']* \w")  # no URL, rooted path or JSON starts like this
_SUFFIXES = frozenset({"name", "names", "str", "string"})


def argument_role(name: str) -> Role | None:
    """What an argument of this name usually holds, if its name says."""
    return _named_role(name[:128])


@functools.lru_cache(maxsize=4096)
def _named_role(name: str) -> Role | None:
    words = name_words(name)
    if not words:
        return None
    if len(words) > 1 and words[-1] in _SUFFIXES and _ROLES.get(words[-2]) == "path":  # `file_name`
        return "path"
    return _ROLES.get(words[-1])


def names_working_folder(argument: Argument) -> bool:
    """Whether the call's other paths may be relative to this one."""
    named = argument_role(argument.name)
    if named == "folder":
        return True
    return named in ("path", None) and len(argument.place) == 1 and name_words(argument.name)[-1:] in _BASES


def infer(call: Call, arguments: Sequence[Argument], effects: Effects) -> list[Argument]:
    """Add the effects that can be inferred, and give back the arguments that played no part."""
    acts = _acts_of_call(call)
    properties = schema_properties(call.definition)
    operations = _operations(call)
    program = wrapped_program(call.tool or "")
    unused = []
    for argument in arguments:
        role = _role(argument, properties)
        if argument.place == ("command",) and "command" in operations:
            role = None
        elif role == "shell" and program:
            argument = argument._replace(text=_with_program(program, argument.text))
        if role != "sql":
            for language in _languages(call, argument.name, argument.text):
                if language != role:
                    _add_argument(argument, language, acts, effects)
        if not _add_argument(argument, role, acts, effects):
            unused.append(argument)
    if program:
        reduce_argv(_wrapped_argv(program, arguments), effects)
    elif len(arguments) > 1 and effects.kinds() & {"opaque", "exec"}:
        reduce_argv(_argv(arguments), effects)
    if "move" in acts:  # whichever argument names the thing that is moved, all that is inside goes too
        for argument in unused:
            is_content = argument_role(argument.name) == "content"
            if not is_content and paths.could_be_path(argument.text, effects.folders):
                effects.guess_file(argument.text, ["delete"], mere_word=argument.text.isidentifier())
    _add_untargeted(acts, effects)
    return unused


def infer_from_name(call: Call) -> Action | None:
    """A short cut to the same answer, for the common call whose arguments are only numbers and prose."""
    properties = schema_properties(call.definition)
    for name, value in call.arguments.items():
        if not _is_inert(name):
            return None
        if isinstance(value, str):
            is_prose = _PROSE.match(value) and not paths.could_be_path(value, call.folders)
            if not is_prose or "format" in member(properties, name) or _languages(call, name, value):
                return None
        elif value is not None and not isinstance(value, (int, float)):
            return None
    return Action(call, _without_targets(_acts_of_call(call)))


def certain_kinds(tool: str) -> set[Kind]:
    """The effects that are inferred for every call of this tool. A read may turn out to be a fetch."""
    return {effect.kind for effect in _without_targets(_acts(tool))} - {"read", "opaque"}


def may_hold_script(tool: str, argument: str) -> bool:
    """Whether some text in this argument would be read as SQL or as a command."""
    call = Call("tools/call", "", tool)
    return any(_languages(call, argument, text) for text in ("DROP TABLE a", "rm -r /a"))


def _languages(call: Call, name: str, text: str) -> list[Language]:
    tool = call.tool or ""
    languages = languages_of(tool, name, text, is_content=argument_role(name) == "content")
    # A script reports its own losses. Those of the tool's name must not give way to a harmless one.
    if languages and any(of_tool(call, _without_targets(_acts(tool)))):
        return []
    return languages


def _acts_of_call(call: Call) -> frozenset[Verb]:
    """What the name says, or the argument that chooses an operation, and what the annotations add."""
    acts = _acts(call.tool or "")
    operations = _operations(call)
    if operations:
        chosen = frozenset(act for operation in operations.values() for act in _acts(operation[:128]))
        if "opaque" in acts and "opaque" not in chosen and leaves_choice(call, operations):
            return chosen  # the annotations speak of the worst that it offers
        acts |= _added_acts(call, acts, chosen, operations)
    if annotations := member(call.definition, "annotations"):
        acts |= _hinted_acts(acts, annotations)
    return acts


def _operations(call: Call) -> dict[str, str]:
    """The arguments that choose an operation. To a tool that is no shell, a lone verb as `command` does."""
    operations = chosen_operations(call.arguments)
    command = call.arguments.get("command")
    if not isinstance(command, str) or command not in _VERBS or wrapped_program(call.tool or ""):
        return operations
    if _acts(call.tool or "") == {"opaque"} and not is_program(command):
        operations["command"] = command
    return operations


def leaves_choice(call: Call, choosers: Collection[str]) -> bool:
    """The agent can add `action: get` to any call, so the tool must be one that takes it."""
    name = name_words(call.tool or "")
    if not VERBS.keys().isdisjoint(name) or any(of_tool(replace(call, arguments={}), [Effect("opaque")])):
        return False
    properties = schema_properties(call.definition)
    if properties:
        return all(chooser in properties for chooser in choosers)
    return len(name) == 1 or not _GENERIC.isdisjoint(name)


def _added_acts(
    call: Call, acts: frozenset[Verb], chosen: frozenset[Verb], operations: Mapping[str, str]
) -> frozenset[Verb]:
    if "fetch" in acts:
        sends = any(operation.lower() in _SENDING_METHODS for operation in operations.values())
        return frozenset({"send"} if sends else ())
    # To a tool that lists events, or adds a rule, an action is data.
    if acts == {"read"} or name_words(call.tool or "")[:1] in (("add",), ("create",)):
        return frozenset()
    return chosen - {"read", "opaque"}


def _with_program(program: str, command: str) -> str:
    first = command.split(maxsplit=1)[:1]
    if first and (first[0] == program or (len(first[0]) < len(command) and is_program(first[0]))):
        return command
    return f"{program} {command}"


def _wrapped_argv(program: str, arguments: Sequence[Argument]) -> list[str]:
    """The command of a tool that wraps a program, if it comes in pieces."""
    first = [a.text for a in arguments if argument_role(a.name) == "shell" or a.name in CHOOSERS]
    rest = [a.text for a in arguments if name_words(a.name)[-1:] in _ARGV]
    if not rest:
        return []
    words = " ".join([*first, *rest]).split()
    return words if words[:1] == [program] else [program, *words]


@functools.lru_cache(maxsize=4096)
def _is_inert(name: str) -> bool:
    """Whether an argument of this name plays no part in inference."""
    plays_a_part = argument_role(name) not in (None, "content") or name_words(name)[-1:] in (*_BASES, *_ARGV)
    return name.isidentifier() and not plays_a_part


@functools.lru_cache(maxsize=256)
def _without_targets(acts: frozenset[Verb]) -> tuple[Effect, ...]:
    effects = Effects((), (), declared=False)
    _add_untargeted(acts, effects)
    return tuple(effects.found)


def _add_untargeted(acts: frozenset[Verb], effects: Effects) -> None:
    """Add each act that no argument gave a target."""
    covered = effects.kinds()
    for act in sorted(acts):
        kind = "write" if act == "move" or act == "copy" else act
        if kind not in covered and not (kind == "read" and "fetch" in covered):
            effects.add(Effect(kind))


def _argv(arguments: Sequence[Argument]) -> list[str]:
    """A command that comes in pieces: as a list, or as a program and its `args`."""
    command = [a.text for a in arguments if argument_role(a.name) == "shell"]
    rest = [a.text for a in arguments if name_words(a.name)[-1:] in _ARGV]
    return [*command, *rest] if len(command) + len(rest) > 1 else []


@functools.lru_cache(maxsize=1024)
def _acts(tool: str) -> frozenset[Verb]:
    """What the verbs in a tool's name say that it does."""
    parts = name_words(tool)
    acts: set[Verb] = set()
    for before, word in zip(("", *parts), parts, strict=False):
        joined = before in ("and", "or", "then") or (before in _VERBS and word in _SECOND_VERBS)
        if not acts or joined or _VERBS.get(word) == ("delete",):
            acts.update(_VERBS.get(word, ()))
    if not acts:
        acts.update(act for word in parts for act in _WEAK_VERBS.get(word, ()))
    if acts & {"send", "write"} and _MONEY.intersection(parts):
        acts.add("pay")
    if acts & {"write", "delete"} and _PRIVILEGE.intersection(parts):
        acts.add("admin")
    return frozenset(acts or {"opaque"})


def _hinted_acts(acts: frozenset[Verb], annotations: Mapping[str, Any]) -> set[Verb]:
    """What a server's annotations add. They count only where they make the tool look more dangerous."""
    hinted: set[Verb] = set()
    # Of a tool that writes, "destructive" says only that it overwrites, and every shell says it of itself.
    if annotations.get("destructiveHint") is True and not acts & {"write", "move", "copy"}:
        hinted.add("opaque" if "exec" in acts else "delete")
    if annotations.get("readOnlyHint") is False and acts <= {"read", "fetch"}:
        hinted.add("write")
    if annotations.get("openWorldHint") is True and acts == {"read"}:
        hinted.add("fetch")
    return hinted


def _role(argument: Argument, properties: Mapping[str, Any]) -> Role | None:
    named = argument_role(argument.name)
    schema_format = member(properties, argument.name).get("format")
    if isinstance(schema_format, str):
        named = _FORMATS.get(schema_format, named)
    if named in ("content", "shell", "sql", "folder"):
        return named
    if urls.is_url(argument.text):
        return "url"
    if named in (None, "recipient") and paths.is_anchored(argument.text) and "\n" not in argument.text:
        return "path"
    return named


def _add_argument(argument: Argument, role: Role | None, acts: frozenset[Verb], effects: Effects) -> bool:
    """Adds an argument's effects. Returns True if that accounts for it, so that it needs no guess."""
    text = argument.text
    outward: list[Kind] = [kind for kind in ("send", "pay", "admin") if kind in acts]
    transfers = "move" in acts or "copy" in acts
    match role:
        case "shell" if "exec" in acts or "opaque" in acts or len(text.split(maxsplit=1)) > 1:
            reduce_shell(text, effects)
            return True
        case "sql":
            reduce_sql(text, None, effects, reduce_shell)
            return True
        case "url" if text.lstrip()[:5].lower() != "file:":
            effects.target("send" if "send" in acts else "fetch", text)
        case "recipient" | "destination" if outward:
            for kind in outward:
                effects.target(kind, text)
        case "recipient" if "write" in acts and "@" in text.lstrip("@"):  # guests get what is written
            effects.target("send", text)
        case "recipient" if not transfers:
            pass
        case "source" | "destination" if not transfers and not paths.is_anchored(text):
            pass
        case "path" | "source" | "destination" | "recipient" | "url" if text:
            return _add_path(argument, acts, effects)
    return False


def _add_path(argument: Argument, acts: frozenset[Verb], effects: Effects) -> bool:
    kinds: set[Kind] = {kind for kind in (*FILE_KINDS, "opaque") if kind in acts}
    transfers = "move" in acts or "copy" in acts
    words = name_words(argument.name)
    output_words = _NEW_PLACE if transfers else _OUTPUT
    if output_words.intersection(words):
        kinds.add("write")
    elif transfers:
        kinds |= FILE_KINDS if "move" in acts else {"read"}
    if _INPUT.intersection(words):
        kinds.add("read")
    if not kinds:
        kinds.add("read")
    added = [effects.file(kind, argument.text, tree=transfers or kind == "delete") for kind in sorted(kinds)]
    return all(added)
