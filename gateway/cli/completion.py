"""`gatewright completion`: print a shell's completion script. Pressing Tab then starts no Python."""

import argparse
from pathlib import Path

from gatewright.gateway.cli.parsing.parser import build

_FILES = {"FILE", "FOLDER", "POLICY", "OLD", "NEW", "COMMAND", "URL|FILE"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell to write it for")
    parser.set_defaults(handler=_print)


def _print(options: argparse.Namespace) -> int:
    import shtab

    parser = build()
    for action in (action for command in parser.walk() for action in command._actions):
        if not action.choices and (action.type is Path or (action.metavar or action.dest.upper()) in _FILES):
            vars(action)["complete"] = shtab.FILE
    print(shtab.complete(parser, options.shell))
    return 0
