"""Works out what a program sends to other machines."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gatewright.policies.actions import places, urls
from gatewright.policies.actions.commands.patterns import Command, sections
from gatewright.policies.actions.shell.credentials import used_files
from gatewright.policies.actions.shell.data_flow.sources import (
    MAX_NAMED_IN_CODE,
    MAX_WORD_LENGTH,
    is_env_file,
    named_files,
    named_in_code,
    partly,
    read_by_code,
    without_excluded,
)
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import Value, carried
from gatewright.policies.call import DataSource, Outflow

_HTTPIE = frozenset({"http", "https", "xh"})
_SENDS_INPUT = frozenset({"ssh", "nc", "ncat", "netcat", "telnet", "socat", "sftp", "ftp", *_HTTPIE})
_CREDENTIAL_OPTIONS = re.compile(
    r"-[Hu]|--(?:header|user|cookie|auth|oauth2-bearer|[\w-]*(?:token|key|password))"
)
_CREDENTIAL_FIELD = re.compile(
    r"""(?i)(?:^|&)[\w.\[\]-]{0,40}(?:token|secret|key|password)="""
    r"""|(?<!\\)"[\w-]{0,40}(?:token|secret|key|password)" ?:"""
    r"|^[\w-]{0,40}(?:authorization|token|key):"
)
_LINK_IN_CODE = re.compile(r"""https?://[^\s'"`)]+""")
_PUT = re.compile(r"(?m)^\s*m?put (?:-\w+ )?(\S+)")
_FROM_VARIABLE = re.compile(r"(?:\w+://)?(\$\w+)")


def note_outflows(call: Invocation) -> None:
    """Adds what the program sends to other machines to the script's effects."""
    if call.name == "git":
        _note_git(call)
    elif call.code:
        _note_code(call)
    elif call.addresses:
        _note_request(call, call.addresses, _uploaded(call))
    elif call.program.opaque and not call.has_code:
        _note_other_program(call)


def _note_request(call: Invocation, addresses: Sequence[Value], data: Sequence[Value]) -> None:
    """Sorts the arguments into credentials, which a service may get, and payload, which `data` joins."""
    credentials = [*addresses]
    payload = []
    for before, word in pairwise(call.argv):
        is_cookie = call.name == "curl" and before.text == "-b"
        if word in addresses or is_cookie or _is_credential(before.text, word.text):
            credentials.append(word)
        else:
            payload.append(word)
    sent = [*carried(payload), *without_excluded(call, carried(data))]
    _add_outflow(call, addresses, carried(credentials), sent)


def _is_credential(before: str, word: str) -> bool:
    """Whether a word is in a place where a service takes its credential. A URL is one."""
    option = word.partition("=")[0]
    if _CREDENTIAL_OPTIONS.fullmatch(before) or _CREDENTIAL_OPTIONS.fullmatch(option):
        return True
    return urls.is_url(word) or bool(_CREDENTIAL_FIELD.search(word[:MAX_WORD_LENGTH]))


def _uploaded(call: Invocation) -> list[Value]:
    """Returns the files and the input that a network client sends."""
    names = []
    if call.name in _HTTPIE:  # `@file` and `field@file`
        names = [word.text.partition("@")[2] for word in call.arguments.operands]
    elif call.name in ("sftp", "ftp"):
        names = _PUT.findall(call.stdin.text)[:MAX_NAMED_IN_CODE]
    files = named_files(call, map(Value, names))
    data = [*call.inputs, Value(sources=tuple(files))]
    if call.name in _SENDS_INPUT:
        data.append(call.stdin)
    return data


def _note_other_program(call: Invocation) -> None:
    """One that is known to upload sends the files that it names before the destination."""
    words = call.texts
    links = [word for word in call.argv[1:] if _is_remote(word.text)]
    if "send" in call.program.does or _sends_files([call.name, *words[1:]]):
        remote_positions = [index for index, word in enumerate(words) if _is_remote(word)]
        end = max(remote_positions, default=len(words))
        used = used_files(words)
        named = [_without_field(word) for word in call.argv[1:end] if word.text not in used]
        files = Value(sources=tuple(named_files(call, named)))
        _note_request(call, [], [call.stdin, *call.inputs, files])
    elif links and all(link.text.startswith("http") for link in links):
        _note_request(call, links, [call.stdin])


def _note_code(call: Invocation) -> None:
    """Inline code with a link in it may send there whatever it names."""
    links = [Value(link) for link in named_in_code(_LINK_IN_CODE, call)]
    if not links:
        return
    named = [*carried([Value(call.code)]), *read_by_code(call), *carried([call.stdin])]
    credentials = [source for source in named if source.kind in ("text", "variable")]
    payload = [source for source in named if source not in credentials]
    _add_outflow(call, links, credentials, payload)


def _note_git(call: Invocation) -> None:
    top = places.repository_of(call.state.folders[0])
    if call.subcommand == "add":
        for word in call.arguments.operands or [Value(top or ".")]:
            _note_added(call, word)
    elif call.subcommand == "commit":
        _note_commit(call, top)
    elif call.subcommand == "push" and not call.arguments.has("--dry-run", "--delete"):
        _note_push(call, top)
    elif call.addresses:
        _note_request(call, call.addresses, [])


def _note_added(call: Invocation, word: Value) -> None:
    """Stages what is on disk at a path, and what the script has written there."""
    staged = call.footprint.staged
    paths = call.footprint.places(word, call.state)
    for path in paths:
        if call.arguments.has("-f", "--force"):
            staged.append(DataSource("file", path))
        else:
            staged.append(DataSource("changes", path))
    for path, content in call.footprint.written_within(paths).items():
        sources = carried([content])
        staged += [source for source in sources if source.kind == "text"]
        if not is_env_file(path):  # git probably ignores one, and may ignore any other
            staged += partly(each for each in sources if each.kind != "text" and each.name != path)


def _note_commit(call: Invocation, top: str | None) -> None:
    call.footprint.staged += carried(call.arguments.values("--message"))
    if not top:
        return
    states = ["staged"]
    if call.arguments.has("--all"):
        states.append("modified")
    call.footprint.staged.append(DataSource("changes", top, tuple(states)))


def _note_push(call: Invocation, top: str | None) -> None:
    remote = call.arguments.operands[:1]
    payload = [*call.footprint.staged]
    if top:
        payload.insert(0, DataSource("commits", top, _pushed_revisions(call)))
    _add_outflow(call, call.addresses, carried(remote), payload)


def _pushed_revisions(call: Invocation) -> tuple[str, ...]:
    refspecs = call.arguments.operands[1:]
    revisions = [word.text.lstrip("+").partition(":")[0] for word in refspecs]
    if call.arguments.has("--all", "--mirror"):
        revisions.append("--branches")
    if call.arguments.has("--tags", "--mirror"):
        revisions.append("--tags")
    return tuple(revisions) or ("HEAD",)


def _add_outflow(
    call: Invocation,
    addresses: Sequence[Value],
    credentials: Sequence[DataSource],
    payload: Sequence[DataSource],
) -> None:
    hosts = tuple(map(_host, addresses)) or ("",)
    call.footprint.effects.outflows.append(Outflow(hosts, tuple(credentials), tuple(payload)))


def _host(address: Value) -> str:
    """Returns an address's host, or the variable that holds it, or nothing if it cannot be told."""
    variable = _FROM_VARIABLE.match(address.text)
    if variable:
        return variable[1]
    url = address.text
    if "://" not in url:
        url = f"http://{url}"
    hosts = {each.host for each in urls.url_addresses(url)}
    return hosts.pop() if len(hosts) == 1 else ""


def _is_remote(word: str) -> bool:
    """Whether a word is a URL, or a place such as rclone's `remote:path`."""
    return bool(re.match(r"\w{2,}:(?://|[\w/.-]*$)", word)) and not word.startswith("file:")


def _without_field(word: Value) -> Value:
    """Returns the file in `--body-file=a` or `content=@a`."""
    return word.saying(re.sub(r"^(?:--[\w-]+=|[\w\[\].-]+=@)", "", word.text))


def _sends_files(words: Sequence[str]) -> bool:
    """Whether a command is one that uploads or publishes what it is given."""
    found = sections("consequences").find(Command(words))
    if found is None or found.meaning == "free" or "--dry-run" in words:
        return False
    return found.meaning in ("send", "own_remote") or found.name[1:] == ("api",)
