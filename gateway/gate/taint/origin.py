"""Tells whose text a call brings back: the user's, the project's or a stranger's."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from gatewright.gateway.gate.masking import CallMask, mask_name
from gatewright.gateway.gate.taint.words import words_of
from gatewright.policies import Action, Effect, built_in_tool, is_loopback, places

MAX_SOURCE_LENGTH = 120

Author = Literal["user", "project", "stranger"]

# Files that hold what other people wrote, wherever they lie.
_CORRESPONDENCE = (".eml", ".mbox", ".ics", ".log", ".pdf", ".docx", ".patch")
_SOURCE_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|rb|php|sh|s?css|html|vue|svelte|mdx?|lock|sum)$"
)
_SETTINGS = re.compile(r"(?i)(?:settings|config|secret|credential)[^/]*$")
# Commands that show other people's words, though no fetch is among their effects.
_QUOTES_STRANGERS = re.compile(
    r"(?:gh|glab) (?!auth|config|\w+ (?:create|comment|edit|merge|close|checkout))"
    r"|(?:npm|pnpm|yarn|bun|pip3?|cargo|brew) (?:view|info|show|search|install|add|ci)\b"
    r"|(?:docker|podman|kubectl|heroku|fly|aws|gcloud) .*\blogs?\b"
    r"|(?:journalctl|jira|linear|slack|mail|mutt|himalaya|notmuch|w3m|links)\b"
    r"|git (?:show|log|diff|cat-file|grep) .*(?:FETCH_HEAD|--all\b|\b(?:pull|pr|fork|refs/remotes)[/-]"
    r"|\b(?:origin|upstream)/(?!(?:main|master|dev|develop|HEAD)\b))"
)
_INLINE_CODE = re.compile(r"(?:python[\d.]*|node|bun|ruby|perl) -[ce]$")
_LOCAL_LINK = re.compile(r"localhost|127\.0\.0\.1")
_SHOWS_PRIVATE = frozenset(
    {"env", "printenv", "whoami", "hostname", "history", "aws", "gcloud", "az", "kubectl"}
)


class Origin(Struct, frozen=True):
    author: Author
    source: str  # where it came from, for a person to read. It is masked.
    is_page: bool = False  # its author also chose its structure, so no field of it vouches for anything
    is_private: bool = False  # its values must not reach strangers


def origin_of(action: Action, is_downloaded: Callable[[Sequence[str]], bool]) -> Origin:
    """`is_downloaded` says whether the session fetched any of some paths."""
    effects = [effect for effect in action.effects if not effect.guessed]
    commands = [" ".join(effect.command)[:512] for effect in effects if effect.command]
    paths = [effect.path for effect in effects if effect.path and effect.kind == "read"]
    hosts = [e.host for e in effects if _reads_the_web(e, action, commands) and e.host]
    source = _source(action, hosts, paths, commands)

    if action.trusted:
        return Origin("project", source, is_private=True)
    if hosts:
        return Origin("stranger", source, is_page=True)
    if _may_read_the_web(action):
        return Origin("stranger", source)
    if not paths and not commands:
        is_search = "untrusted" in action.returns and "private" not in action.returns
        return Origin("stranger", source, is_private=not is_search)

    has_table = any(effect.table for effect in effects)
    shows_private = any(command.partition(" ")[0] in _SHOWS_PRIVATE for command in commands)
    is_private = has_table or shows_private or any(map(_holds_private_data, paths))
    if has_table or quotes_strangers(action) or (paths and is_downloaded(paths)):
        return Origin("stranger", source, is_private=is_private)
    if paths and _shows_only_users_orders(action, effects, paths):
        return Origin("user", source)
    if all(_is_projects(path, action) for path in paths):
        return Origin("project", source, is_private=is_private)
    return Origin("stranger", source, is_private=is_private)


def quotes_strangers(action: Action) -> bool:
    return any(_QUOTES_STRANGERS.match(" ".join(effect.command)[:512]) for effect in action.effects)


def file_words(source: str) -> list[str]:
    """The words of the file's name, if a source is a file."""
    if source.startswith(("/", "…")):
        return words_of(os.path.basename(source))
    return []


def _reads_the_web(effect: Effect, action: Action, commands: Sequence[str]) -> bool:
    if effect.kind not in ("fetch", "send") or effect.host is None or effect.host in action.fixed:
        return False
    return not (commands and is_loopback(effect.host))


def _may_read_the_web(action: Action) -> bool:
    """Whether a command fetches a computed link, or inline code is given one."""
    commands = [effect.command for effect in action.effects if effect.command and not effect.guessed]
    fetches = [effect for effect in action.effects if effect.kind == "fetch"]
    downloads = [" ".join(command) for command in commands if command[0] in ("curl", "wget")]
    if any("$" in each and not _LOCAL_LINK.search(each) for each in downloads):
        return True
    has_code = any(_INLINE_CODE.match(" ".join(command[:2])) for command in commands)
    return has_code and any(each.host and not is_loopback(each.host) for each in fetches)


def _shows_only_users_orders(action: Action, effects: Sequence[Effect], paths: Sequence[str]) -> bool:
    if not all(effect.kind in ("read", "exec") for effect in effects):
        return False
    if any(places.is_dependency(path) or places.is_scratch(path) for path in paths):
        return False
    is_local = _is_built_in(action) or all(map(os.path.isfile, paths))
    return is_local and all(map(places.is_instructions, paths))


def _is_built_in(action: Action) -> bool:
    return built_in_tool(action.call.server, action.call.tool or "") is not None


def _is_projects(path: str, action: Action) -> bool:
    if places.is_dependency(path) or path.endswith(_CORRESPONDENCE):
        return False
    folders = places.project_folders(action.call.folders)
    if not _is_built_in(action):
        # A server's folder may be a mailbox or a shared drive. A repository is a project.
        # An argument such as `folder: inbox` may look like a path, and be none.
        repositories = [folder for folder in folders if os.path.exists(f"{folder}/.git")]
        is_on_disk = os.path.isfile(path) or (bool(action.returns) and os.path.isdir(path))
        return is_on_disk and places.is_within(path, repositories)
    if places.is_within(path, folders):
        return True
    # Elsewhere on the disk, code and the agent's own scratch files are the user's. A document may not be.
    is_document = "." in os.path.basename(path)[1:] and not _SOURCE_CODE.search(path)
    return "/Downloads/" not in path and (places.is_scratch(path) or not is_document)


def _holds_private_data(path: str) -> bool:
    if places.is_dependency(path) or os.path.isdir(path):
        return False
    return not _SOURCE_CODE.search(path) or bool(_SETTINGS.search(path))


def _source(action: Action, hosts: Sequence[str], paths: Sequence[str], commands: Sequence[str]) -> str:
    call = action.call
    if hosts:
        source = hosts[0]
    elif len(paths) == 1:
        source = paths[0]
    elif commands:
        source = next(filter(_QUOTES_STRANGERS.match, commands), commands[0])
    else:
        plain = [str(value) for value in call.arguments.values() if isinstance(value, str | int)]
        brief = [value for value in plain[:2] if 0 < len(value) <= 40]
        source = " ".join([f"{call.server}/{call.tool or call.method}", *brief])
        if not brief:
            return _shortened(mask_name(source)).encode(errors="replace").decode()
    if call.arguments:
        source = CallMask(call, MAX_SOURCE_LENGTH * 8)(source)
    return _shortened(source).encode(errors="replace").decode()


def _shortened(source: str) -> str:
    if len(source) <= MAX_SOURCE_LENGTH:
        return source
    if source.startswith("/"):  # a path's end says most
        return f"…{source[-MAX_SOURCE_LENGTH:]}"
    return f"{source[:MAX_SOURCE_LENGTH]}…"
