"""Finds references to input that can never exist. To opa they are undefined, so the rule never fires."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence

from gatewright.policies.language.rules import RegoFile
from gatewright.policies.rego.bundle import SETS
from gatewright.policies.rego.document import FIELDS, SESSION_FIELDS

QUERY = f"[{', '.join(f'data.gatewright.{name}' for name in SETS)}]"


def dangling(dependencies: bytes, files: Sequence[RegoFile]) -> Iterator[str]:
    """A message for each. `dependencies` is what `opa deps` says of `QUERY`, in JSON."""
    for terms in json.loads(dependencies).get("base") or ():
        root, *steps = (str(term["value"]) for term in terms)
        if root == "data":
            is_own_set = steps[:1] == ["gatewright"] and len(steps) == 2 and steps[1] in SETS
            if steps and not is_own_set and not _is_supplied("data", steps[0], files):
                yield (
                    f"{_place(steps, files)}: nothing defines data.{'.'.join(steps)}, so a rule that reads "
                    "it would never fire. List its file under `rego`, or for JSON data, build a bundle."
                )
        elif steps[:1] == ["session"]:
            yield from _unknown("input.session", steps[1:2], SESSION_FIELDS, files)
        else:
            yield from _unknown("input", steps[:1], FIELDS, files)


def _unknown(parent: str, steps: list[str], known: Sequence[str], files: Sequence[RegoFile]) -> Iterator[str]:
    if steps and steps[0] not in known and not _is_supplied("input", steps[0], files):
        close = difflib.get_close_matches(steps[0].lower(), known, n=1)
        advice = f"Did you mean {parent}.{close[0]}?" if close else f"It has: {', '.join(known)}."
        fault = f"{parent} has no `{steps[0]}`, so a rule that reads it would never fire."
        yield f"{_place(steps, files)}: {fault} {advice}"


def _is_supplied(root: str, name: str, files: Sequence[RegoFile]) -> bool:
    """A rule may hand another its own document, through `with`."""
    lines = (line for file in files for line in _outside_tests(file.text).split("\n"))
    supplies = re.compile(rf"[^#]*\bwith\s+{root}(?:\s+as\b|\S*\b{re.escape(name)}\b)")
    return any(map(supplies.match, lines))


def _outside_tests(text: str) -> str:
    return re.sub(r"(?m)^test_.*(?:\n[ \t}].*|\n(?=\n))*", "", text)


def _place(steps: list[str], files: Sequence[RegoFile]) -> str:
    for step in reversed(steps):
        use = re.compile(rf'[^#]*(?:\.|\["){re.escape(step)}\b')
        for file in files:
            for number, line in enumerate(file.text.split("\n"), 1):
                if use.match(line):
                    return f"{file.path}:{number}"
    return str(files[0].path)
