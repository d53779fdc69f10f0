"""Translates plain Python, JavaScript, Ruby, Perl, PowerShell and AppleScript into shell commands."""

import re
import shlex
from collections.abc import Iterator
from itertools import chain, islice

MAX_COMMANDS = 16

_STRING = r"""(?P<quote>['"`])(?P<text>(?:(?!(?P=quote)).){1,1024})(?P=quote)"""
_PATH = r"(?:[\w.]*(?:expanduser|Path|resolve)\(\s*)*(?P<home>[\w.]*home(?:dir)?\(\)\s*[/+,]\s*)?" + _STRING
_SHELLS_OUT = re.compile(rf"\b(?:system|popen|exec(?:Sync)?|run|call|check_output)\(\s*{_STRING}")
_APPLESCRIPT = re.compile(r'(?i)\bdo (?:shell )?script\s+"((?:\\.|[^"\\]){1,1024})"')
_SPAWNS = re.compile(
    r"\b(?:run|call|check_call|Popen|spawn(?:Sync)?|execFile(?:Sync)?)\(((?:[\s,\[]*(['\"]).*?\2)+)"
)
_REMOVES_TREE = re.compile(
    rf"\b(?:rmtree|rm(?:dir)?Sync|rm|rm_rf?|remove_tree|remove_dir|rimraf\S*)[( ]\s*{_PATH}"
)
_REMOVES_FILE = re.compile(rf"\b(?:os\.remove|unlink(?:Sync)?|File\.delete|truncate(?:Sync)?)[( ]\s*{_PATH}")
_UNLINKS = re.compile(rf"\bPath\(\s*{_PATH}\s*\)\.unlink\(")
_UNLINKS_GLOB = re.compile(r"""\bunlink[( ]\s*(?:glob[( ]\s*['"]|<)([\w./*~-]{1,256})['">]""")
_REMOVES_ITEM = re.compile(
    r"(?i)\bRemove-Item((?: +-\w+){0,8}) +['\"]?([\w./*~-]{1,256})['\"]?((?: +-\w+){0,8})"
)
_EMPTIES = re.compile(rf"""\bopen\(\s*{_PATH}\s*,\s*['"]wb?['"]\s*\)\.(?:close|truncate)\(""")
_WRITES_NOTHING = re.compile(rf"""\bwriteFile(?:Sync)?\(\s*{_PATH}\s*,\s*(?:''|"")\s*[,)]""")
_EMPTIES_DATABASE = re.compile(r"\.(?:drop_all|flushall|flushdb|dropDatabase|drop_database)\(")
# A literal that is only printed, and interpolates nothing.
_PRINTED = re.compile(
    r"""\b(?:print|puts|console\.log)[( ]\s*(['"])(?:\\.|(?!\1)[^\\\n{]){0,1024}+\1(?=\s*(?:[);\n]|$))"""
)
_EXECUTES_SQL = re.compile(rf"\.(?:execute(?:script)?|query|exec)\(\s*{_STRING}")


def commands_in(code: str) -> list[str]:
    """Returns shell commands that would have the same effects as the code."""
    code = _PRINTED.sub("", code)
    commands = chain(_programs_run(code), _removals(code), _database_changes(code))
    return list(islice(commands, MAX_COMMANDS))


def _programs_run(code: str) -> Iterator[str]:
    for found in _SHELLS_OUT.finditer(code):
        yield found["text"]
    for script in _APPLESCRIPT.findall(code):
        yield script.replace('\\"', '"')
    for listed, _ in _SPAWNS.findall(code[:65536]):
        words = [word for _, word in re.findall(r"(['\"])(.*?)\1", listed)]
        if len(words) > 1:
            yield shlex.join(words)


def _removals(code: str) -> Iterator[str]:
    for found in _REMOVES_TREE.finditer(code):
        yield f"rm -r -- {_word(found)}"
    for found in chain(_REMOVES_FILE.finditer(code), _UNLINKS.finditer(code)):
        yield f"rm -- {_word(found)}"
    for found in chain(_EMPTIES.finditer(code), _WRITES_NOTHING.finditer(code)):
        yield f"truncate -s 0 -- {_word(found)}"
    for pattern in _UNLINKS_GLOB.findall(code):
        yield f"rm -- {pattern}"
    for before, pattern, after in _REMOVES_ITEM.findall(code):
        if "-whatif" not in (before + after).lower():
            yield f"rm -r -- {pattern}"


def _database_changes(code: str) -> Iterator[str]:
    for found in _EXECUTES_SQL.finditer(code):
        is_change = re.match(r"(?i)\s*(?:drop|truncate|delete|update)\s", found["text"])
        if is_change and ":memory:" not in code:
            yield f"psql -c {shlex.quote(found['text'])}"
    if _EMPTIES_DATABASE.search(code) and ":memory:" not in code:
        yield "dropdb"


def _word(found: re.Match[str]) -> str:
    path = found["text"]
    if found["home"]:
        return "~/" + shlex.quote(path.lstrip("/"))
    if path == "~" or path.startswith("~/"):
        return "~/" + shlex.quote(path[2:] or ".")
    return shlex.quote(path)
