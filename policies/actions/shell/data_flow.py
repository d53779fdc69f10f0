"""Follows data through one program: what it prints, and what it sends to other machines."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from gatewright.policies.actions import places, urls
from gatewright.policies.actions.consequences import sends_files
from gatewright.policies.actions.shell.credentials import printed_by, used_files
from gatewright.policies.actions.shell.values import Value, carried
from gatewright.policies.call import DataSource, Outflow

if TYPE_CHECKING:
    from gatewright.policies.actions.shell.invocation import Invocation

# Their output says nothing of what they read.
_SUMMARIES = re.compile(r"wc|\w+sum|cmp|file|test|\[|true|:|ls|stat|sleep|mkdir|touch|rm|chmod|find")
_SEARCHES = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "diff"})
_SILENT_OPTIONS = ("--quiet", "--count", "--files-with-matches", "-l", "-q", "-c")
_ENCODERS = frozenset(
    """base64 base32 xxd od hexdump rev fold tr openssl gzip bzip2 xz zstd gpg uuencode iconv dd tar zip 7z
    """.split()  # noqa: SIM905
)
_READS_INPUT = frozenset(
    {"ssh", "nc", "ncat", "netcat", "telnet", "socat", "sftp", "ftp", "http", "https", "xh"}
)
_EXCLUDING = ("--exclude", "--exclude-dir", "-x")
_CREDENTIAL_OPTIONS = re.compile(
    r"-[Hu]|--(?:header|user|cookie|auth|oauth2-bearer|[\w-]*(?:token|key|password))"
)
_CREDENTIAL_FIELD = re.compile(
    r"""(?i)(?:^|&)[\w.\[\]-]{0,40}(?:token|secret|key|password)="""
    r"""|(?<!\\)"[\w-]{0,40}(?:token|secret|key|password)" ?:"""
    r"|^[\w-]{0,40}(?:authorization|token|key):"
)
_LINK_IN_CODE = re.compile(r"""https?://[^\s'"`)]+""")
_VARIABLE_IN_CODE = re.compile(
    r"""(?:environ(?:\.get)?|getenv|ENV|process\.env)[.(\[{]['"]?([A-Z][A-Z0-9_]*)"""
)
_ENVIRONMENT_IN_CODE = re.compile(r"(?:os\.environ|process\.env)(?:\.items\(\)|\.copy\(\))? ?[),}]")
_FILE_IN_CODE = re.compile(
    r"""\b(?:open|readFileSync|readFile|Path|read|createReadStream)\(['"]([^'"]+)['"]"""
)
_FROM_VARIABLE = re.compile(r"(?:\w+://)?(\$\w+)")


def output_sources(call: "Invocation") -> tuple[DataSource, ...]:
    """Where the program's output comes from. One that only uses what it is given prints none of it."""
    is_silent = call.name in _SEARCHES and call.arguments.has(*_SILENT_OPTIONS)
    if call.addresses or is_silent or _SUMMARIES.fullmatch(call.name):
        return ()
    sources = _variables_printed(call) + _read_by_code(call)
    if call.program.opaque:
        sources += printed_by([call.name, *(word.text for word in call.argv[1:])])
    if call.name in ("echo", "printf"):
        sources += carried(call.argv[1:])
    elif call.inputs and not call.has_code:
        sources += _of_inputs(call)
    elif call.name == "git" and call.subcommand in ("diff", "show", "blame", "grep"):
        sources += _named_files(call, call.arguments.operands)
    elif call.name in ("awk", "gawk", "mawk"):
        sources += carried(call.inputs or [call.stdin])
    elif not call.has_code and (not call.program.opaque or call.name in _ENCODERS):
        sources += carried([call.stdin])
    elif call.program.opaque:
        sources += [source._replace(is_partial=True) for source in carried([call.stdin])]
    if call.name in _ENCODERS and not call.arguments.has("--decode", "-d"):
        sources = [source._replace(is_encoded=True) for source in sources]
    return tuple(dict.fromkeys(sources))


def note_outflows(call: "Invocation") -> None:
    if call.name == "git":
        _note_git(call)
    elif call.code:
        _note_code(call)
    elif call.addresses:
        _note(call, call.addresses, [*call.inputs, *_input(call), *_attachments(call)])
    elif call.program.opaque and not call.has_code:
        _note_other_program(call)


def _note(call: "Invocation", addresses: Sequence[Value], data: Sequence[Value]) -> None:
    credentials = [*addresses]
    payload = []
    for before, word in pairwise(call.argv):
        option = word.text.partition("=")[0]
        is_credential = _CREDENTIAL_OPTIONS.fullmatch(before.text) or _CREDENTIAL_OPTIONS.fullmatch(option)
        is_address = word in addresses or urls.is_url(word.text)
        if is_credential or is_address or _CREDENTIAL_FIELD.search(word.text[:4096]):
            credentials.append(word)
        else:
            payload.append(word)
    sent = [*carried(payload), *_without_excluded(call, carried(data))]
    hosts = tuple(_host(address) for address in addresses) or ("",)
    call.footprint.effects.outflows.append(Outflow(hosts, carried(credentials), tuple(sent)))


def _note_other_program(call: "Invocation") -> None:
    """One that is known to upload sends the files that it names before the destination."""
    words = [word.text for word in call.argv]
    links = [word for word in call.argv[1:] if _is_remote(word.text)]
    if "send" in call.program.does or sends_files([call.name, *words[1:]]):
        remote = [index for index, word in enumerate(words) if _is_remote(word)]
        end = max(remote, default=len(words))
        used = used_files(words)
        named = [_without_field(word) for word in call.argv[1:end] if word.text not in used]
        files = Value(sources=tuple(_named_files(call, named)))
        _note(call, [], [call.stdin, *call.inputs, files])
    elif links and all(link.text.startswith("http") for link in links):
        _note(call, links, [call.stdin])


def _note_code(call: "Invocation") -> None:
    """Inline code with a link in it may send there whatever it names."""
    links = _LINK_IN_CODE.findall(call.code)[:64]
    if not links:
        return
    named = [*carried([Value(call.code)]), *_read_by_code(call), *carried([call.stdin])]
    credentials = [source for source in named if source.kind in ("text", "variable")]
    payload = [source for source in named if source not in credentials]
    hosts = tuple(_host(Value(link)) for link in links)
    call.footprint.effects.outflows.append(Outflow(hosts, tuple(credentials), tuple(payload)))


def _note_git(call: "Invocation") -> None:
    footprint = call.footprint
    top = places.repository_of(call.state.folders[0])
    operands = call.arguments.operands
    if call.subcommand == "add":
        for word in operands or [Value(top or ".")]:
            for path in footprint.places(word, call.state):
                is_forced = call.arguments.has("-f", "--force")
                footprint.staged.append(DataSource("file" if is_forced else "changes", path))
            made = footprint.content(word, call.state)
            footprint.staged += [source for source in carried([made]) if source.kind == "text"]
    elif call.subcommand == "commit":
        footprint.staged += carried(call.arguments.values("--message"))
        if top:
            states = ("staged", "modified") if call.arguments.has("--all") else ("staged",)
            footprint.staged.append(DataSource("changes", top, states))
    elif call.subcommand == "push" and not call.arguments.has("--dry-run", "--delete"):
        revisions = [word.text.lstrip("+").partition(":")[0] for word in operands[1:]] or ["HEAD"]
        if call.arguments.has("--all", "--mirror"):
            revisions = ["--branches"]
        commits = [DataSource("commits", top, tuple(revisions))] if top else []
        hosts = tuple(map(_host, call.addresses)) or ("",)
        footprint.effects.outflows.append(
            Outflow(hosts, carried(operands[:1]), (*commits, *footprint.staged))
        )
    elif call.addresses:
        _note(call, call.addresses, [])


def _variables_printed(call: "Invocation") -> list[DataSource]:
    operands = call.arguments.operands
    if call.name == "printenv" and operands:
        return [DataSource("variable", word.text) for word in operands]
    if call.name in ("env", "printenv") and not call.has_code:
        return [DataSource("environment", call.name)]
    return []


def _read_by_code(call: "Invocation") -> list[DataSource]:
    sources = [DataSource("variable", name) for name in _VARIABLE_IN_CODE.findall(call.code)[:64]]
    if _ENVIRONMENT_IN_CODE.search(call.code):
        sources.append(DataSource("environment", call.name))
    files = [Value(name) for name in _FILE_IN_CODE.findall(call.code)[:64]]
    return sources + [source._replace(is_partial=True) for source in _named_files(call, files)]


def _of_inputs(call: "Invocation") -> list[DataSource]:
    sources = _without_excluded(call, carried(call.inputs))
    if call.name not in _SEARCHES:
        return sources
    return [source._replace(is_partial=os.path.isdir(source.name[:4096])) for source in sources]


def _without_excluded(call: "Invocation", sources: Iterable[DataSource]) -> list[DataSource]:
    patterns: list[str] = []
    for before, word in pairwise(word.text for word in call.argv):
        option, _, attached = word.partition("=")
        if before in _EXCLUDING or (call.name == "zip" and patterns):
            patterns.append(word)
        elif option in _EXCLUDING and attached:
            patterns.append(attached)
        elif ".gitignore" in word or option == "--exclude-vcs-ignores":
            patterns.append(".gitignore")
    return [
        source._replace(words=tuple(patterns)) if source.kind == "file" and patterns else source
        for source in sources
    ]


def _input(call: "Invocation") -> list[Value]:
    return [call.stdin] if call.name in _READS_INPUT else []


def _attachments(call: "Invocation") -> list[Value]:
    """HTTPie's `@file` and `field@file`."""
    if call.name not in ("http", "https", "xh"):
        return []
    names = [word.saying(word.text.partition("@")[2]) for word in call.arguments.operands if "@" in word.text]
    return [Value(sources=tuple(_named_files(call, names)))]


def _named_files(call: "Invocation", words: Iterable[Value]) -> list[DataSource]:
    sources = []
    for word in words:
        if word.text and not word.text.startswith("-"):
            content = call.footprint.content(word, call.state)
            is_made = content.text != "$…" or any(source.kind != "file" for source in content.sources)
            sources += [each for each in carried([content]) if is_made or os.path.exists(each.name)]
    return sources


def _without_field(word: Value) -> Value:
    """The file in `--body-file=a` or `content=@a`."""
    return word.saying(re.sub(r"^(?:--[\w-]+=|[\w\[\].-]+=@)", "", word.text))


def _is_remote(word: str) -> bool:
    return bool(re.match(r"\w{2,}:(?://|[\w/.-]*$)", word)) and not word.startswith("file:")


def _host(address: Value) -> str:
    variable = _FROM_VARIABLE.match(address.text)
    if variable:
        return variable[1]
    text = address.text if "://" in address.text else f"http://{address.text}"
    hosts = {each.host for each in urls.url_addresses(text)}
    return hosts.pop() if len(hosts) == 1 else ""
