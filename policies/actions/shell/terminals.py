"""Follows programs that are typed into: by a multiplexer's command, or by a client that hides the input."""

import re
from collections.abc import Sequence
from itertools import takewhile

from gatewright.policies.actions.commands.patterns import Command, sections
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import UNKNOWN, Value, joined

_KEYS = {"enter": "\n", "c-m": "\n", "c-j": "\n", "kpenter": "\n", "space": " ", "c-c": "\n"}
_SENDS_KEYS = ("send-keys", "send", "stuff")
_STARTS = re.compile(
    r"new(?:-session|-window|w)?|split(?:-window|w)|run(?:-shell)?|respawn-?\w+|set-?b(?:uffer)?"
)


def check_input(call: Invocation) -> None:
    """For a program whose input will be typed later, where no hook sees it."""
    words = list(takewhile(lambda text: text != "-", call.texts[1:]))
    command = Command([call.name, *words])
    found = sections("interactive").find(command)
    if found is None:
        return
    has_operands = not all(map(command.may_be_value, command.operands))
    only_tells = words in (["--version"], ["--help"])
    if found.meaning == "ignores its input" or only_tells:
        call.stdin = UNKNOWN
    elif found.meaning == "takes commands" or not has_operands:
        call.footprint.runs_typed()


def multiplexer(call: Invocation) -> None:
    """`tmux send-keys` and `screen -X stuff` type into a shell, and `tmux new` starts one."""
    commands: list[list[Value]] = [[]]
    for word in call.argv[1:]:
        if word.text == ";":
            commands.append([])
        else:
            commands[-1].append(word)
    for words in commands:
        for index, word in enumerate(words):
            if word.text in _SENDS_KEYS:
                keys = [key.saying(_pressed(key.text)) for key in _operands(words[index + 1 :])]
                call.evaluate(joined(keys), UNKNOWN)
                break
            if _STARTS.fullmatch(word.text) and words[index - 1].text not in ("-L", "-S", "-t"):
                call.evaluate(joined(_operands(words[index + 1 :]), " "), UNKNOWN)
                break


def _pressed(key: str) -> str:
    return _KEYS.get(key.lower()) or re.sub(r"\r|\\[nr]$|\^M$", "\n", key)


def _operands(words: Sequence[Value]) -> list[Value]:
    index = 0
    while index < len(words) and re.fullmatch(r"-[\w:.%-]+", words[index].text):
        takes_value = re.fullmatch(r"-[dlAPR]*[tsncexyFNb]", words[index].text)
        index += 2 if takes_value else 1
    return list(words[index:])
