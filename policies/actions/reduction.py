"""Reduces a call to an action: by its declaration if it has one, else by inference."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from gatewright.policies.actions import paths, urls
from gatewright.policies.actions.arguments import Argument, strings
from gatewright.policies.actions.built_ins import READERS
from gatewright.policies.actions.client_tools import TOOL_READERS
from gatewright.policies.actions.declaration import Declaration, Source
from gatewright.policies.actions.effects import FILE_KINDS, Effects
from gatewright.policies.actions.hook_files import added_hooks
from gatewright.policies.actions.inference import argument_role, infer, infer_from_name, names_working_folder
from gatewright.policies.actions.loss.tools import of_tool
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.actions.shell import reduce_argv, reduce_shell
from gatewright.policies.actions.sql import reduce_sql
from gatewright.policies.call import Action, Call, Effect, Kind, Loss, UndecidableError

MAX_NAME_LENGTH = 512
MAX_FOLDERS = 64

_MERE_WORD = re.compile(r"[\w-]+")
_IN_REVISION = re.compile(r"(?::\d|[\w./@^~{}-]*):(?P<path>[^\n:]+)")  # git's HEAD:.env


def reduce_call(call: Call, declaration: Declaration | None) -> Action:
    """Works out a call's effects. Raises `UndecidableError` for a call that is past the limits."""
    if len(call.tool or call.method) > MAX_NAME_LENGTH:
        raise UndecidableError(f"the name is longer than {MAX_NAME_LENGTH} characters")
    if declaration is None and call.tool is not None:
        action = infer_from_name(call)
        if action is not None:
            losses = tuple(loss for loss in of_tool(call, action.effects) if isinstance(loss, Loss))
            return replace(action, flags=frozenset({"destructive"}), losses=losses) if losses else action

    arguments = strings(call.arguments, lambda argument: _is_content(argument, declaration))
    declares_folder = declaration is not None and declaration.folder is not None
    effects = Effects(call.folders, _named_folders(call, declaration, arguments), declared=declares_folder)
    if declaration is not None:
        arguments = _undeclared_arguments(declaration, call, arguments)

    if declaration is not None and declaration.has_effects:
        _add_declared(declaration, call.arguments, effects)
    elif call.tool is not None:
        arguments = infer(call, arguments, effects)
    elif call.method.startswith("resources/"):
        _read_resource(call.arguments.get("uri"), effects)
    elif call.method == "prompts/get":
        effects.add(Effect("read"))
    _add_guesses(arguments, effects)

    _add_tools_losses(call, declaration, effects)
    losses = tuple(dict.fromkeys(effects.all_losses()))
    blind_spots = tuple(dict.fromkeys([*effects.blind_spots, *added_hooks(call.arguments, effects)]))
    flags = {"destructive": losses, "blind_spot": blind_spots}
    action = Action(
        call,
        tuple(effects.found),
        frozenset(flag for flag, causes in flags.items() if causes),
        spellings=effects.spellings,
        runs=frozenset(effects.runs),
        losses=losses,
        blind_spots=blind_spots,
        moves=tuple(end for _, end in effects.moves),
        outflows=tuple(dict.fromkeys(effects.outflows)),
        printed=tuple(dict.fromkeys(effects.printed)),
    )
    if declaration is None:
        return action
    if declaration.grants:
        action = replace(action, flags=action.flags | {"opens_access"})
    return replace(action, returns=declaration.returns, fixed=_fixed_targets(declaration))


def _add_tools_losses(call: Call, declaration: Declaration | None, effects: Effects) -> None:
    """Scripts, statements and patches have told their own, and a move loses nothing."""
    if declaration and declaration.loses is not None:
        effects.losses += map(Loss, declaration.loses)
        return
    certain = [effect for effect in effects.found if not effect.guessed]
    if effects.has_script or (declaration and declaration.readers):
        return
    written = [effect.path for effect in certain if effect.kind == "write" and effect.path]
    moved = {effect.path for effect in certain if effect.kind == "read" and effect.tree}
    ends = [path for path in written if path not in moved]
    effects.moves += [(origin, end) for origin in moved if origin for end in ends]
    certain = [effect for effect in certain if not (effect.path and effect.path in moved)]
    if declaration and declaration.move:
        return
    for found in of_tool(call, certain):
        if isinstance(found, Loss):
            effects.losses.append(found)
        else:
            effects.removals.append(found)


def _is_content(argument: Argument, declaration: Declaration | None) -> bool:
    if argument_role(argument.name) == "content":
        return True
    return declaration is not None and any(
        selector.covers(argument.place) for selector in declaration.content
    )


def _fixed_targets(declaration: Declaration) -> frozenset[str]:
    """The targets that the declaration spells out, which the agent did not choose."""
    sources = [source for _, of_kind in declaration.effects or () for source in of_kind]
    return frozenset(source.lower() for source in sources if isinstance(source, str))


def _named_folders(call: Call, declaration: Declaration | None, arguments: Sequence[Argument]) -> list[str]:
    if declaration is not None and declaration.folder is not None:
        named = [text for text in _texts([declaration.folder], call.arguments) if text]
    else:
        named = list(dict.fromkeys(a.text for a in arguments if a.text and names_working_folder(a)))
    if len(named) > MAX_FOLDERS:
        raise UndecidableError(f"the call names more than {MAX_FOLDERS} working folders")
    return named


def _undeclared_arguments(declaration: Declaration, call: Call, arguments: list[Argument]) -> list[Argument]:
    """The arguments that are declared neither as a path nor as content."""
    path_selectors: list[Selector] = []
    for kind, sources in declaration.effects or ():
        if kind in FILE_KINDS:
            path_selectors += [source for source in sources if isinstance(source, Selector)]
    selected = [(selector, set(_texts([selector], call.arguments))) for selector in path_selectors]

    def is_declared(argument: Argument) -> bool:
        if any(selector.covers(argument.place) for selector in declaration.content):
            return True
        return any(argument.text in texts and selector.covers(argument.place) for selector, texts in selected)

    return [argument for argument in arguments if not is_declared(argument)]


def _add_declared(declaration: Declaration, arguments: Mapping[str, Any], effects: Effects) -> None:
    for kind, sources in declaration.effects or ():
        _add_targets(kind, sources, arguments, effects)
    if declaration.move is not None:
        origin, destination = declaration.move
        if not effects.move(_required_texts(origin, arguments), _required_texts(destination, arguments)):
            for kind in ("read", "write", "delete"):
                effects.add(_unknown(kind, origin, destination))
    if declaration.shell is not None:
        effects.hides_input = declaration.hides_input
        for script in _required_texts(declaration.shell, arguments):
            if script is None:
                effects.add(_unknown("exec", declaration.shell))
            reduce_shell(script or "", effects)
        _reduce_as_argv([declaration.shell], arguments, effects)
    reduce_argv(declaration.command(arguments), effects)
    for name, inputs in declaration.readers:
        if name in TOOL_READERS:
            TOOL_READERS[name](effects, arguments)
        else:
            READERS[name](effects, *(list(_texts(selectors, arguments)) for selectors in inputs))
    if declaration.sql is not None:
        for statement in _required_texts(declaration.sql, arguments):
            if statement is None:
                effects.add(Effect("opaque"))
            else:
                reduce_sql(statement, declaration.dialect, effects, reduce_shell)


def _add_targets(
    kind: Kind, sources: Sequence[Source], arguments: Mapping[str, Any], effects: Effects
) -> None:
    usable = [text is not None and effects.target(kind, text) for text in _texts(sources, arguments)]
    if not sources:
        effects.add(Effect(kind))
    elif not usable or not all(usable):
        effects.add(_unknown(kind, *sources))
    if kind == "exec":
        _reduce_as_argv(sources, arguments, effects)


def _required_texts(selector: Selector, arguments: Mapping[str, Any]) -> list[str | None]:
    """Like `_texts`, but an absent value counts as an unusable one."""
    return list(_texts([selector], arguments)) or [None]


def _reduce_as_argv(sources: Sequence[Source], arguments: Mapping[str, Any], effects: Effects) -> None:
    """Also reads several values as the words of one command, and not only as several commands."""
    texts = [text for text in _texts(sources, arguments) if text]
    if len(texts) > 1 and " " not in texts[0]:
        reduce_argv(texts, effects)


def _texts(sources: Sequence[Source], arguments: Mapping[str, Any]) -> Iterator[str | None]:
    """Yields each target that `sources` give, or None for a value that is no text. Skips null and ""."""
    for source in sources:
        selected = source.find(arguments) if isinstance(source, Selector) else [source]
        for found in selected:
            values = found if isinstance(found, list) else [found]
            for value in values:
                if value is None or value == "":
                    continue
                yield value if isinstance(value, str) else None


def _unknown(kind: Kind, *sources: Source) -> Effect:
    return Effect(kind, unknown=", ".join(s.text if isinstance(s, Selector) else s for s in sources))


def _read_resource(uri: object, effects: Effects) -> None:
    if not isinstance(uri, str):
        effects.add(Effect("read", unknown="$.uri"))
    elif paths.is_anchored(uri):
        effects.file("read", uri)
    elif not (uri.lstrip().lower().startswith("http") and effects.url("fetch", uri)):
        effects.add(Effect("read"))


def _add_guesses(arguments: Sequence[Argument], effects: Effects) -> None:
    """Adds guessed effects: whatever a tool is said to do, any argument could name a file or a host."""
    candidates = [argument for argument in arguments if paths.could_be_path(argument.text, effects.folders)]
    if not candidates:
        return
    kinds = effects.kinds()
    # If it is not known where the tool writes, any word may be the name of the file.
    writes_anywhere = any(effect.kind == "write" and not effect.target for effect in effects.found)
    # What is being written or sent to a known place is content, even if it reads like a path.
    if any(effect.target and effect.kind in ("write", "send", "pay") for effect in effects.found):
        candidates = [argument for argument in candidates if argument_role(argument.name) != "content"]
    file_kinds: list[Kind] = sorted(kinds & {"write", "delete", "exec", "send", "opaque"} | {"read"})
    url_kind: Kind = "send" if "send" in kinds else "fetch"
    for text in dict.fromkeys(argument.text for argument in candidates):
        is_url = urls.is_url(text)
        if is_url:
            effects.url(url_kind, text, guessed=True)
        if not is_url or paths.is_anchored(text) or effects.url_could_be_path(text):
            mere_word = not writes_anywhere and bool(_MERE_WORD.fullmatch(text))
            effects.guess_file(text, file_kinds, mere_word=mere_word)
        if not is_url and (in_revision := _IN_REVISION.fullmatch(text)):
            effects.guess_file(in_revision["path"], ["read"], mere_word=True)
