"""`find` and `xargs`, which run a command on each of many files."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from msgspec.structs import replace

from gatewright.policies.actions import view
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import UNKNOWN, Value, carried

MAX_FILES_SEARCHED = 5_000  # files that `find` is followed to, before its whole folder stands for them
MAX_FILES_FOUND = 32
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_OUTPUTS = ("-delete", "-print", "-print0", *_FIND_ACTIONS)
_FIND_NARROWS = re.compile(r"-i?(name|path|regex)|-type|-empty|-[acm](time|min)|-size|-newer|-mindepth")
_FIND_WIDENS = frozenset({"-o", "-or", "!", "-not", ",", "-L", "-follow"})


def xargs(call: Invocation) -> None:
    command = call.arguments.operands or [Value("echo")]
    source = call.inputs[0] if call.inputs else call.stdin
    placeholder = _placeholder(call)
    items = list(source.lines) or _items(call, source, by_line=placeholder is not None)
    if call.name != "xargs":
        call.footprint.doubt()
    if placeholder is None:
        call.launch([*command, *items], UNKNOWN)
        return
    for argv in _filled(command, placeholder, items):
        call.launch(argv, UNKNOWN)


def _placeholder(call: Invocation) -> str | None:
    given = call.arguments.values("-I", "--replace")
    if given:
        return given[0].text
    if call.arguments.has("--replace"):
        return "{}"
    return None


def _items(call: Invocation, source: Value, *, by_line: bool) -> list[Value]:
    """Splits the input as `xargs` would. Quotes and other delimiters leave the items unknown."""
    has_quotes = re.search(r"['\"\\]", source.text)
    is_known = source.known and not has_quotes and not call.arguments.has("--null", "--delimiter")
    texts = source.text.split()
    if by_line or call.arguments.has("--null"):
        texts = source.text.splitlines()
    return [Value(text.strip(), is_known, source.downloaded, sources=carried([source])) for text in texts]


def _filled(command: Sequence[Value], placeholder: str, items: Sequence[Value]) -> Iterator[list[Value]]:
    """The command once for each item, with the item in place of the placeholder."""
    for item in items or [UNKNOWN]:
        yield [_fill(word, placeholder, item) for word in command]


def _fill(word: Value, placeholder: str, item: Value) -> Value:
    if not placeholder or placeholder not in word.text:
        return word
    is_known = item.known and word.known and (word.text == placeholder or not item.beneath)
    return replace(item, text=word.text.replace(placeholder, item.text, 16), known=is_known)


def find(call: Invocation) -> None:
    words = list(call.argv[1:])
    leading = [words.pop(0) for _ in range(3) if words and words[0].text in ("-H", "-L", "-P", "-E")]
    count = next((i for i, word in enumerate(words) if word.text.startswith(("-", "(", "!"))), len(words))
    starts = words[:count] or [Value(".")]
    rest = words[count:]
    for start in starts:
        call.footprint.look(start, call.state)
    found = [file for start in starts for file in _found(call, start, [w.text for w in leading + rest])]
    pending = iter(rest)
    for word in pending:
        if word.text == "-delete":
            for file in found:
                call.footprint.remove(file, call.state, tree=True)
        elif word.text in _FIND_ACTIONS:
            command = list(takewhile(lambda each: each.text not in (";", "+"), pending))
            if word.text.endswith("dir"):
                call.footprint.doubt()
            for argv in _filled(command, "{}", found):
                call.launch(argv, UNKNOWN)
        elif word.text.startswith(("-fprint", "-fls", "-files0")):
            call.apply("guess", next(pending, UNKNOWN))
    lists = not any(word.text in ("-printf", "-ls", *_FIND_ACTIONS) for word in rest)
    call.output = replace(UNKNOWN, lines=tuple(found) if lists else ())


def _names_sought(tests: list[str]) -> tuple[str, ...]:
    """Patterns of which every file that is found matches one, or none if there are no such."""
    if "-empty" in tests and "-o" not in tests:
        return ("",)  # nothing that holds anything
    names: list[str] = []
    for is_separator, alternative in groupby(tests, lambda test: test in ("-o", "-or")):
        if is_separator:
            continue
        words = ["", *alternative]
        positive = [
            name
            for before, test, name in zip(words, words[1:], words[2:], strict=False)
            if test in ("-name", "-iname") and before not in ("!", "-not")
        ]
        if not positive and "-prune" not in words:
            return ()
        names += positive[:1]
    return tuple(names)


def _found(call: Invocation, start: Value, tests: list[str]) -> list[Value]:
    """The files that have the name asked for, if they are few. Else anything beneath `start`."""
    everything = [replace(start, beneath=True)]
    narrowing = list(takewhile(lambda test: test not in _FIND_OUTPUTS, tests))
    if not any(map(_FIND_NARROWS.fullmatch, narrowing)):
        return [start, *everything]
    everything = [replace(start, beneath=True, names=_names_sought(narrowing))]
    if "-name" not in narrowing[:-1] or _FIND_WIDENS.intersection(tests):
        return everything
    pattern = narrowing[narrowing.index("-name") + 1][:256]
    # One that is not there yet stands for those that earlier commands make.
    found = [replace(start, text=os.path.join(start.text, pattern), beneath=True)]
    searched = 0
    for top in filter(view.is_visible, call.footprint.places(start, call.state)):
        for folder, folders, files in os.walk(top):
            for name in fnmatch.filter(folders + files, pattern):
                found.append(start.saying(os.path.join(start.text, os.path.relpath(folder, top), name)))
            searched += 1 + len(folders) + len(files)
            call.footprint.budget.spend(1 + len(files) // 16)
            if searched > MAX_FILES_SEARCHED or len(found) > MAX_FILES_FOUND:
                return everything + found[:MAX_FILES_FOUND]
    return found
