"""Reads the output of `strace -f -y`. The program chose every string in it, so none is searched as syntax."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_LINE = re.compile(r"(\d+) +(?:<\.\.\. (\w+) resumed>|(\w+)\()(.*)")
_PAUSE = re.compile(r" ?<(?:unfinished|pid changed to (\d+)) \.\.\.>$")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_PATH = r"<(?:[^<>\\]|\\.)*+>"  # what -y adds to a descriptor; strace escapes the brackets within
_TOKEN = re.compile(rf'{_STRING}|{_PATH}|[^"<()\[\]{{}},]+|.')
_RESULT = re.compile(rf" *= (-?\d+|\?)({_PATH})?")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-f]{2})|(.))")
_LETTERS = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"v": b"\v", b"f": b"\f"}


class SystemCall(NamedTuple):
    offset: int  # in the output, of the line on which it began
    pid: int
    name: str
    arguments: tuple[str, ...]  # as strace wrote them
    failed: bool  # False too for one that never returned
    opened: str | None  # the file behind the descriptor that it returned, with links resolved


def system_calls(lines: Iterable[bytes]) -> list[SystemCall]:
    """Parses strace's lines into system calls, in the order in which they began."""
    return sorted((_parsed(*whole) for whole in _joined(lines)), key=lambda call: call.offset)


def strings(argument: str) -> list[str]:
    return [_unescaped(token) for token in _TOKEN.findall(argument) if token[0] == '"' and token[1:]]


def descriptor_path(argument: str) -> str | None:
    return next((_unescaped(t) for t in _TOKEN.findall(argument) if t.startswith("</")), None)


def _joined(lines: Iterable[bytes]) -> Iterator[tuple[int, int, str, str]]:
    """Rejoins the halves of interrupted calls.

    A call is cut in two when another process makes one meanwhile.
    """
    waiting: dict[int, tuple[int, int, str, str]] = {}
    end = 0
    for line in lines:
        start = end
        end = end + len(line)
        match = _LINE.match(line.decode("latin-1"))
        if not match:
            continue
        pid = int(match[1])
        resumed = match[2]
        name = match[3]
        text = match[4]
        earlier = waiting.pop(pid, None)
        if earlier:
            if resumed == earlier[2]:
                start = earlier[0]
                name = resumed
                text = earlier[3] + text
            else:
                yield earlier
        if name and (pause := _PAUSE.search(text)):
            waiting[int(pause[1] or pid)] = (start, pid, name, text[: pause.start()])
        elif name:
            yield start, pid, name, text
    yield from waiting.values()


def _parsed(offset: int, pid: int, name: str, text: str) -> SystemCall:
    arguments: list[list[str]] = [[]]
    depth = 0
    result = None
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            result = _RESULT.match(text, token.end())
            break
        if token[0] == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token[0])
    failed = bool(result and result[1].startswith("-"))
    opened = descriptor_path(result[2]) if result and result[2] else None
    return SystemCall(offset, pid, name, tuple("".join(each).strip() for each in arguments), failed, opened)


def _unescaped(token: str) -> str:
    return os.fsdecode(_ESCAPE.sub(_byte, token[1:-1].encode("latin-1")))


def _byte(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
