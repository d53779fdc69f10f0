"""Works out where a program's output comes from."""

import os
import re
from collections.abc import Sequence

from gatewright.policies.actions.shell.credentials import printed_by
from gatewright.policies.actions.shell.data_flow.sources import (
    MAX_WORD_LENGTH,
    is_env_file,
    named_files,
    partly,
    read_by_code,
    without_excluded,
)
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import carried
from gatewright.policies.call import DataSource

# Their output says nothing of what they read.
_SUMMARIES = re.compile(r"wc|\w+sum|cmp|file|test|\[|true|:|ls|stat|sleep|mkdir|touch|rm|chmod|find")
_SEARCHES = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "diff"})
_SILENT_OPTIONS = ("--quiet", "--count", "--files-with-matches", "-l", "-q", "-c")
_ENCODERS = frozenset(
    """base64 base32 xxd od hexdump rev fold tr openssl gzip bzip2 xz zstd gpg uuencode iconv dd tar zip 7z
    """.split()  # noqa: SIM905
)
_WRITES_QUIETLY = frozenset({"cp", "mv", "ln", "install", "rsync", "sed", "gsed", "tar", "zip", "7z", "dd"})
_PLAIN_SEARCH = re.compile(r"\^?\w+=?(?:\\?\|\^?\w+=?)*")
_PLAIN_SEARCH_OPTIONS = re.compile(r"-[iEFnhw]+")
_NAMES_ONLY = re.compile(
    r"cut (?:-d ?= -f ?1|-f ?1 -d ?=)|awk -F ?= \{ ?print \$1 ?\}|sed (?:-E )?s/=\.[*+]\$?/[^/&\\]*/g?"
)


def output_sources(call: Invocation) -> tuple[DataSource, ...]:
    """Returns where the program's output comes from. One that only uses a secret prints none of it."""
    if call.addresses or _prints_summary(call):
        return ()
    sources = [*_variables_printed(call), *read_by_code(call)]
    if call.program.opaque:
        sources += printed_by([call.name, *call.texts[1:]])
    sources += _passed_on(call)
    if _prints_names_only(call):
        sources = [source for source in sources if not _holds_settings(source)]
    if call.name in _ENCODERS and not call.arguments.has("--decode", "-d"):
        sources = [source._replace(is_encoded=True) for source in sources]
    return tuple(dict.fromkeys(sources))


def prints_nothing(call: Invocation) -> bool:
    """Whether the program's output goes only to its files, as with `cp` or `sed -i`."""
    if call.name not in _WRITES_QUIETLY or not call.written:
        return False
    return not any(file.text.startswith(("/dev/", "/proc/")) or not file.known for file in call.written)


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
    words = [word for word in call.texts[1:] if not is_env_file(word)]
    return bool(_NAMES_ONLY.fullmatch(" ".join([call.name, *words])))


def _holds_settings(source: DataSource) -> bool:
    return source.kind == "environment" or (source.kind == "file" and is_env_file(source.name))


def _variables_printed(call: Invocation) -> list[DataSource]:
    operands = call.arguments.operands
    if call.name == "printenv" and operands:
        return [DataSource("variable", word.text) for word in operands]
    if call.name in ("env", "printenv") and not call.has_code:
        return [DataSource("environment", call.name)]
    if call.name == "jq" and operands and operands[0].text in ("env", "$ENV"):
        return [DataSource("environment", call.name)]
    return []


def _passed_on(call: Invocation) -> Sequence[DataSource]:
    """Returns what the program prints of its arguments, its files and its input."""
    if call.name in ("echo", "printf"):
        return carried(call.argv[1:])
    if call.inputs and not call.has_code:
        return _searched(call, without_excluded(call, carried(call.inputs)))
    if call.name == "git" and call.subcommand in ("diff", "show", "blame", "grep"):
        return named_files(call, call.arguments.operands)
    if call.name in ("awk", "gawk", "mawk"):
        return carried(call.inputs or [call.stdin])
    if not call.has_code and (not call.program.opaque or call.name in _ENCODERS):
        return _searched(call, carried([call.stdin]))
    if call.program.opaque:
        return partly(carried([call.stdin]))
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
