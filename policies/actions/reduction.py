"""Reduces a call to an action: by its declaration if it has one, else by inference."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gatewright.policies.actions import paths, urls
from gatewright.policies.actions.arguments import Argument, strings
from gatewright.policies.actions.built_ins import READERS
from gatewright.policies.actions.declaration import Declaration, Source
from gatewright.policies.actions.effects import FILE_KINDS, Effects
from gatewright.policies.actions.inference import argument_role, infer, infer_from_name, names_working_folder
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.actions.shell import reduce_argv, reduce_shell
from gatewright.policies.actions.sql import reduce_sql
from gatewright.policies.call import Action, Call, Effect, Kind, UndecidableError

MAX_NAME_LENGTH = 512
MAX_FOLDERS = 64

_MERE_WORD = re.compile(r"[\w-]+")
_IN_REVISION = re.compile(r"(?::\d|[\w./@^~{}-]*):(?P<path>[^\n:]+)")  # git's HEAD:.env


def reduce_call(call: Call, declaration: Declaration | None) -> Action:
    if len(call.tool or call.method) > MAX_NAME_LENGTH:
        raise UndecidableError(f"the name is longer than {MAX_NAME_LENGTH} characters")
    if declaration is None and call.tool is not None and (action := infer_from_name(call)):
        return action
    content = declaration.content if declaration else ()
    arguments = strings(
        call.arguments,
        lambda a: argument_role(a.name) == "content" or any(s.covers(a.place) for s in content),
    )
    declared = declaration is not None and declaration.folder is not None
    effects = Effects(call.folders, _named_folders(call, declaration, arguments), declared=declared)
    if declaration is not None:
        arguments = _unexplained(declaration, call, arguments)
    if declaration is not None and declaration.has_effects:
        _apply(declaration, call.arguments, effects)
    elif call.tool is not None:
        arguments = infer(call, arguments, effects)
    elif call.method.startswith("resources/"):
        _read_resource(call.arguments.get("uri"), effects)
    elif call.method == "prompts/get":
        effects.add(Effect("read"))
    _guess(arguments, effects)
    if declaration is None:
        return Action(call, tuple(effects.found), frozenset(effects.flags), spellings=effects.spellings)
    fixed = frozenset(
        s.lower() for _, sources in declaration.effects or () for s in sources if isinstance(s, str)
    )
    return Action(
        call,
        tuple(effects.found),
        frozenset(effects.flags),
        declaration.returns,
        False,
        fixed,
        effects.spellings,
    )


def _named_folders(call: Call, declaration: Declaration | None, arguments: Sequence[Argument]) -> list[str]:
    if declaration is not None and declaration.folder is not None:
        named = [text for text in _texts([declaration.folder], call.arguments) if text]
    else:
        named = list(dict.fromkeys(a.text for a in arguments if a.text and names_working_folder(a)))
    if len(named) > MAX_FOLDERS:
        raise UndecidableError(f"the call names more than {MAX_FOLDERS} working folders")
    return named


def _unexplained(declaration: Declaration, call: Call, arguments: list[Argument]) -> list[Argument]:
    """The arguments that are declared neither as a path nor as content."""
    of_paths = [s for kind, sources in declaration.effects or () if kind in FILE_KINDS for s in sources]
    taken = [(s, set(_texts([s], call.arguments))) for s in of_paths if isinstance(s, Selector)]
    return [
        argument
        for argument in arguments
        if not any(selector.covers(argument.place) for selector in declaration.content)
        and not any(argument.text in texts and selector.covers(argument.place) for selector, texts in taken)
    ]


def _apply(declaration: Declaration, arguments: Mapping[str, Any], effects: Effects) -> None:
    for kind, sources in declaration.effects or ():
        usable = [text is not None and effects.target(kind, text) for text in _texts(sources, arguments)]
        if not sources:
            effects.add(Effect(kind))
        elif not usable or not all(usable):
            effects.add(_unknown(kind, *sources))
        if kind == "delete":
            effects.flags.add("destructive")
        elif kind == "exec":
            _join_words(sources, arguments, effects)
    if declaration.move is not None:
        origins, destinations = (list(_texts([end], arguments)) or [None] for end in declaration.move)
        if not effects.move(origins, destinations):
            for kind in ("read", "write", "delete"):
                effects.add(_unknown(kind, *declaration.move))
    if declaration.shell is not None:
        for script in list(_texts([declaration.shell], arguments)) or [None]:
            if script is None:
                effects.add(_unknown("exec", declaration.shell))
            reduce_shell(script or "", effects)
        _join_words([declaration.shell], arguments, effects)
    for name, inputs in declaration.readers:
        READERS[name](effects, *(list(_texts(selectors, arguments)) for selectors in inputs))
    if declaration.sql is not None:
        for statement in list(_texts([declaration.sql], arguments)) or [None]:
            if statement is None:
                effects.add(Effect("opaque"))
            else:
                reduce_sql(statement, declaration.dialect, effects, reduce_shell)


def _join_words(sources: Sequence[Source], arguments: Mapping[str, Any], effects: Effects) -> None:
    """Several values may be several commands, or the words of one."""
    texts = [text for text in _texts(sources, arguments) if text]
    if len(texts) > 1 and " " not in texts[0]:
        reduce_argv(texts, effects)


def _texts(sources: Sequence[Source], arguments: Mapping[str, Any]) -> Iterator[str | None]:
    """Each target that `sources` give, or None for a value that cannot be one. Null and "" are absent."""
    for source in sources:
        for found in source.find(arguments) if isinstance(source, Selector) else [source]:
            for value in found if isinstance(found, list) else [found]:
                if value is not None and value != "":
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


def _guess(arguments: Sequence[Argument], effects: Effects) -> None:
    """Whatever a tool is said to do, any of its arguments could name a file or a host."""
    candidates = [a for a in arguments if paths.could_be_path(a.text, effects.folders)]
    if not candidates:
        return
    kinds = effects.kinds()
    # If it is not known where the tool writes, any word may be the name of the file.
    aimless = any(effect.kind == "write" and not effect.target for effect in effects.found)
    # What is being written or sent to a known place is content, even if it reads like a path.
    if any(effect.target and effect.kind in ("write", "send", "pay") for effect in effects.found):
        candidates = [a for a in candidates if argument_role(a.name) != "content"]
    on_disk: list[Kind] = sorted(kinds & {"write", "delete", "exec", "send", "opaque"} | {"read"})
    for text in dict.fromkeys(argument.text for argument in candidates):
        if is_url := urls.is_url(text):
            effects.url("send" if "send" in kinds else "fetch", text, guessed=True)
        if not is_url or paths.is_anchored(text) or effects.url_could_be_path(text):
            effects.guess_file(text, on_disk, mere_word=not aimless and bool(_MERE_WORD.fullmatch(text)))
        if not is_url and (in_revision := _IN_REVISION.fullmatch(text)):
            effects.guess_file(in_revision["path"], ["read"], mere_word=True)
