"""Finds the plain forms by which a line of Python, JavaScript, Ruby or Perl does what a command would."""

import re
import shlex

MAX_COMMANDS = 16

_STRING = r"""(?P<quote>['"`])(?P<text>(?:(?!(?P=quote)).){1,1024})(?P=quote)"""
_PATH = r"(?:[\w.]*(?:expanduser|Path|resolve)\(\s*)*(?P<home>[\w.]*home(?:dir)?\(\)\s*[/+,]\s*)?" + _STRING
_SHELLS_OUT = re.compile(rf"\b(?:system|popen|exec(?:Sync)?|run|call|check_output)\(\s*{_STRING}")
_SPAWNS = re.compile(
    r"\b(?:run|call|check_call|Popen|spawn(?:Sync)?|execFile(?:Sync)?)\(((?:[\s,\[]*(['\"]).*?\2)+)"
)
_REMOVES_TREE = re.compile(
    rf"\b(?:rmtree|rm(?:dir)?Sync|rm|rm_rf?|remove_tree|remove_dir|rimraf\S*)[( ]\s*{_PATH}"
)
_REMOVES_FILE = re.compile(rf"\b(?:os\.remove|unlink(?:Sync)?|File\.delete|truncate(?:Sync)?)[( ]\s*{_PATH}")
_UNLINKS = re.compile(rf"\bPath\(\s*{_PATH}\s*\)\.unlink\(")
_EXECUTES_SQL = re.compile(rf"\.(?:execute(?:script)?|query|exec)\(\s*{_STRING}")


def commands_in(code: str) -> list[str]:
    """Shell commands that would have the same effects."""
    commands = [found["text"] for found in _SHELLS_OUT.finditer(code)]
    for listed, _ in _SPAWNS.findall(code[:65536]):
        words = [word for _, word in re.findall(r"(['\"])(.*?)\1", listed)]
        if len(words) > 1:
            commands.append(shlex.join(words))
    commands += [f"rm -r -- {_word(found)}" for found in _REMOVES_TREE.finditer(code)]
    commands += [
        f"rm -- {_word(found)}" for form in (_REMOVES_FILE, _UNLINKS) for found in form.finditer(code)
    ]
    for found in _EXECUTES_SQL.finditer(code):
        if re.match(r"(?i)\s*(?:drop|truncate|delete|update)\s", found["text"]):
            commands.append(f"psql -c {shlex.quote(found['text'])}")
    return commands[:MAX_COMMANDS]


def _word(found: re.Match[str]) -> str:
    path = found["text"]
    if found["home"]:
        return "~/" + shlex.quote(path.lstrip("/"))
    if path == "~" or path.startswith("~/"):
        return "~/" + shlex.quote(path[2:] or ".")
    return shlex.quote(path)
