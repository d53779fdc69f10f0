"""Reads the file rules of a Seatbelt profile, where the last rule that matches decides."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import PurePath

_TOKEN = re.compile(r';.*|#?"(?:\\.|[^"\\])*"|[()]|[^\s()]+')


class SeatbeltProfile:
    def __init__(self, text):
        stack = [[]]
        for token in _TOKEN.findall(text):
            if token == "(":
                stack.append([])
            elif token == ")":
                form = stack.pop()
                stack[-1].append(form)
            elif token.startswith('"'):
                stack[-1].append(json.loads(token))
            elif not token.startswith(";"):
                stack[-1].append(token.removeprefix('#"').removesuffix('"'))
        (self._rules,) = stack

    def access(self, path):
        """`r`, `w`, both or neither."""
        return "r" * self.allows("file-read-data", path) + "w" * self.allows("file-write-data", path)

    def allows(self, operation, path):
        for action, *words in reversed(self._rules):
            operations = [word for word in words if isinstance(word, str)]
            filters = [word for word in words if isinstance(word, list) and word[0] != "with"]
            applies = any(name == "default" or fnmatchcase(operation, name) for name in operations)
            if applies and (not filters or any(_matches(each, PurePath(path)) for each in filters)):
                return action == "allow"
        raise AssertionError("the profile has no default")


def _matches(condition, path):
    match condition:
        case ["literal", name]:
            return path == PurePath(name)
        case ["subpath", name]:
            return path.is_relative_to(name)
        case ["regex", pattern]:
            return bool(re.search(pattern, str(path)))
        case ["require-not", inner]:
            return not _matches(inner, path)
        case ["require-all", *inner]:
            return all(_matches(each, path) for each in inner)
    raise AssertionError(f"unknown filter: {condition}")
