"""Follows data through one program: what it prints, and what it sends to other machines."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from gatewright.policies.actions import places, urls
from gatewright.policies.actions.commands.patterns import Command, sections
from gatewright.policies.actions.shell.credentials import printed_by, used_files
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import UNKNOWN, Value, carried
from gatewright.policies.call import DataSource, Outflow

MAX_NAMED_IN_CODE = 64  # links, variables or files
MAX_WORD_LENGTH = 4096

# Their output says nothing of what they read.
_SUMMARIES = re.compile(r"wc|\w+sum|cmp|file|test|\[|true|:|ls|stat|sleep|mkdir|touch|rm|chmod|find")
_SEARCHES = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "diff"})
_SILENT_OPTIONS = ("--quiet", "--count", "--files-with-matches", "-l", "-q", "-c")
_ENCODERS = frozenset(
    """base64 base32 xxd od hexdump rev fold tr openssl gzip bzip2 xz zstd gpg uuencode iconv dd tar zip 7z
    """.split()  # noqa: SIM905
)
_WRITES_QUIETLY = frozenset({"cp", "mv", "ln", "install", "rsync", "sed", "gsed", "tar", "zip", "7z", "dd"})
_HTTPIE = frozenset({"http", "https", "xh"})
_SENDS_INPUT = frozenset({"ssh", "nc", "ncat", "netcat", "telnet", "socat", "sftp", "ftp", *_HTTPIE})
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
_PLAIN_SEARCH = re.compile(r"\^?\w+=?(?:\\?\|\^?\w+=?)*")
_PLAIN_SEARCH_OPTIONS = re.compile(r"-[iEFnhw]+")
_NAMES_ONLY = re.compile(
    r"cut (?:-d ?= -f ?1|-f ?1 -d ?=)|awk -F ?= \{ ?print \$1 ?\}|sed (?:-E )?s/=\.[*+]\$?/[^/&\\]*/g?"
)
_PUT = re.compile(r"(?m)^\s*m?put (?:-\w+ )?(\S+)")
_FROM_VARIABLE = re.compile(r"(?:\w+://)?(\$\w+)")


def follow(call: Invocation) -> None:
    """Notes what the program sends, and where its output comes from."""
    _note_outflows(call)
    call.sources = _output_sources(call)
    call.is_silent = _prints_nothing(call)


def _output_sources(call: Invocation) -> tuple[DataSource, ...]:
    """Returns where the program's output comes from. One that only uses a secret prints none of it."""
    if call.addresses or _prints_summary(call):
        return ()
    sources = [*_variables_printed(call), *_read_by_code(call)]
    if call.program.opaque:
        sources += printed_by([call.name, *_argument_texts(call)])
    sources += _passed_on(call)
    if _prints_names_only(call):
        sources = [source for source in sources if not _holds_settings(source)]
    if call.name in _ENCODERS and not call.arguments.has("--decode", "-d"):
        sources = [source._replace(is_encoded=True) for source in sources]
    return tuple(dict.fromkeys(sources))


def _prints_nothing(call: Invocation) -> bool:
    """Whether the program's output goes only to its files, as with `cp` or `sed -i`."""
    if call.name not in _WRITES_QUIETLY or not call.written:
        return False
    return not any(file.text.startswith(("/dev/", "/proc/")) or not file.known for file in call.written)


def _note_outflows(call: Invocation) -> None:
    """Adds what the program sends to other machines to the script's effects."""
    if call.name == "git":
        _note_git(call)
    elif call.code:
        _note_code(call)
    elif call.addresses:
        _note_request(call, call.addresses, _uploaded(call))
    elif call.program.opaque and not call.has_code:
        _note_other_program(call)


# What a program prints


def _prints_summary(call: Invocation) -> bool:
    if call.name == "diff":
        return call.arguments.has("-q", "--brief")
    if call.name in _SEARCHES:
        return call.arguments.has(*_SILENT_OPTIONS)
    return bool(_SUMMARIES.fullmatch(call.name))


def _prints_names_only(call: Invocation) -> bool:
    """Whether it cuts the values from `NAME=value` lines, as `cut -d= -f1` does."""
    if call.name not in ("cut", "awk", "sed"):
        return False
    words = [word for word in _argument_texts(call) if not _is_env_file(word)]
    return bool(_NAMES_ONLY.fullmatch(" ".join([call.name, *words])))


def _holds_settings(source: DataSource) -> bool:
    return source.kind == "environment" or (source.kind == "file" and _is_env_file(source.name))


def _is_env_file(path: str) -> bool:
    return os.path.basename(path).startswith(".env") or path.endswith(".env")


def _variables_printed(call: Invocation) -> list[DataSource]:
    operands = call.arguments.operands
    if call.name == "printenv" and operands:
        return [DataSource("variable", word.text) for word in operands]
    if call.name in ("env", "printenv") and not call.has_code:
        return [DataSource("environment", call.name)]
    if call.name == "jq" and operands and operands[0].text in ("env", "$ENV"):
        return [DataSource("environment", call.name)]
    return []


def _read_by_code(call: Invocation) -> list[DataSource]:
    """Returns the variables and files that inline code names."""
    sources = [DataSource("variable", name) for name in _named_in_code(_VARIABLE_IN_CODE, call)]
    if _ENVIRONMENT_IN_CODE.search(call.code):
        sources.append(DataSource("environment", call.name))
    files = [Value(name) for name in _named_in_code(_FILE_IN_CODE, call)]
    return sources + _partly(_named_files(call, files))


def _passed_on(call: Invocation) -> Sequence[DataSource]:
    """Returns what the program prints of its arguments, its files and its input."""
    if call.name in ("echo", "printf"):
        return carried(call.argv[1:])
    if call.inputs and not call.has_code:
        return _searched(call, _without_excluded(call, carried(call.inputs)))
    if call.name == "git" and call.subcommand in ("diff", "show", "blame", "grep"):
        return _named_files(call, call.arguments.operands)
    if call.name in ("awk", "gawk", "mawk"):
        return carried(call.inputs or [call.stdin])
    if not call.has_code and (not call.program.opaque or call.name in _ENCODERS):
        return _searched(call, carried([call.stdin]))
    if call.program.opaque:
        return _partly(carried([call.stdin]))
    return []


def _searched(call: Invocation, sources: Sequence[DataSource]) -> Sequence[DataSource]:
    """Notes how a search narrows its sources. Other programs leave them as they are."""
    if call.name not in _SEARCHES:
        return sources
    terms = _search_terms(call)
    narrowed = []
    for source in sources:
        is_folder = os.path.isdir(source.name[:MAX_WORD_LENGTH])
        narrowed.append(source._replace(is_partial=is_folder, matching=terms or source.matching))
    return narrowed


def _search_terms(call: Invocation) -> tuple[str, ...]:
    """Returns the words that a plain `grep` looks for, or none if it may print other lines too."""
    words = [word for word in call.argv[1:] if not _PLAIN_SEARCH_OPTIONS.fullmatch(word.text)]
    if call.name not in ("grep", "egrep") or not words or any(word.text.startswith("-") for word in words):
        return ()
    pattern = words[0]
    if not pattern.known or not _PLAIN_SEARCH.fullmatch(pattern.text):
        return ()
    return tuple(re.findall(r"\w+", pattern.text.lower()))


# What a program sends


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
    sent = [*carried(payload), *_without_excluded(call, carried(data))]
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
    files = _named_files(call, map(Value, names))
    data = [*call.inputs, Value(sources=tuple(files))]
    if call.name in _SENDS_INPUT:
        data.append(call.stdin)
    return data


def _note_other_program(call: Invocation) -> None:
    """One that is known to upload sends the files that it names before the destination."""
    words = [word.text for word in call.argv]
    links = [word for word in call.argv[1:] if _is_remote(word.text)]
    if "send" in call.program.does or _sends_files([call.name, *words[1:]]):
        remote_positions = [index for index, word in enumerate(words) if _is_remote(word)]
        end = max(remote_positions, default=len(words))
        used = used_files(words)
        named = [_without_field(word) for word in call.argv[1:end] if word.text not in used]
        files = Value(sources=tuple(_named_files(call, named)))
        _note_request(call, [], [call.stdin, *call.inputs, files])
    elif links and all(link.text.startswith("http") for link in links):
        _note_request(call, links, [call.stdin])


def _note_code(call: Invocation) -> None:
    """Inline code with a link in it may send there whatever it names."""
    links = [Value(link) for link in _named_in_code(_LINK_IN_CODE, call)]
    if not links:
        return
    named = [*carried([Value(call.code)]), *_read_by_code(call), *carried([call.stdin])]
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
        if not _is_env_file(path):  # git probably ignores one, and may ignore any other
            staged += _partly(each for each in sources if each.kind != "text" and each.name != path)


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


# For both


def _argument_texts(call: Invocation) -> list[str]:
    return [word.text for word in call.argv[1:]]


def _named_in_code(pattern: re.Pattern[str], call: Invocation) -> list[str]:
    return pattern.findall(call.code)[:MAX_NAMED_IN_CODE]


def _partly(sources: Iterable[DataSource]) -> list[DataSource]:
    return [source._replace(is_partial=True) for source in sources]


def _named_files(call: Invocation, words: Iterable[Value]) -> list[DataSource]:
    """Returns the contents of the words that name a file, on disk or made by the script."""
    sources = []
    for word in words:
        if not word.text or word.text.startswith("-"):
            continue
        content = call.footprint.content(word, call.state)
        is_made = content.text != UNKNOWN.text or any(source.kind != "file" for source in content.sources)
        sources += [source for source in carried([content]) if is_made or os.path.exists(source.name)]
    return sources


def _without_excluded(call: Invocation, sources: Iterable[DataSource]) -> list[DataSource]:
    """Notes on each file and folder the patterns that the program leaves out."""
    patterns = _excluded_patterns(call)
    narrowed = []
    for source in sources:
        if patterns and source.kind == "file":
            narrowed.append(source._replace(words=patterns))
        else:
            narrowed.append(source)
    return narrowed


def _excluded_patterns(call: Invocation) -> tuple[str, ...]:
    """Returns the patterns of `--exclude` and its kin. `.gitignore` stands for all that git ignores."""
    patterns: list[str] = []
    for before, word in pairwise(word.text for word in call.argv):
        option, _, attached = word.partition("=")
        if before in _EXCLUDING or (call.name == "zip" and patterns):
            patterns.append(word)
        elif option in _EXCLUDING and attached:
            patterns.append(attached)
        elif option == "--exclude-vcs-ignores" or _takes_patterns_from_gitignore(before, word):
            patterns.append(".gitignore")
    return tuple(patterns)


def _takes_patterns_from_gitignore(before: str, word: str) -> bool:
    """A `.gitignore` that is merely one of the files to send excludes nothing."""
    options = ("--exclude-from", "--exclude-ignore", "--filter", "-f", "-X")
    return ".gitignore" in word and (before in options or word.startswith(options))


def _sends_files(words: Sequence[str]) -> bool:
    """Whether a command is one that uploads or publishes what it is given."""
    found = sections("consequences").find(Command(words))
    if found is None or found.meaning == "free" or "--dry-run" in words:
        return False
    return found.meaning in ("send", "own_remote") or found.name[1:] == ("api",)
