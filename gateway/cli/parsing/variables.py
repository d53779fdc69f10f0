"""Lets a variable, and so the settings file, stand in for each flag of a command."""

import argparse
import os

from gatewright.errors import UsageError
from gatewright.gateway.system import settings


class Variables:
    """Make it once `parser` has the flags. The variable of `--ask-timeout` is PREFIX + `ASK_TIMEOUT`."""

    def __init__(self, parser: argparse.ArgumentParser, prefix: str) -> None:
        flags = {prefix + flag.dest.upper(): flag for flag in parser._actions if flag.dest != "help"}
        self._given = {name: flag for name, flag in flags.items() if os.environ.get(name, "").strip()}
        for flag in self._given.values():
            flag.default, flag.required = None, False

    def fill(self, options: argparse.Namespace) -> None:
        """A flag that was given replaces its variable, a list included."""
        for name, flag in self._given.items():
            if getattr(options, flag.dest) is None:
                setattr(options, flag.dest, _value(name, flag))


def _value(name: str, flag: argparse.Action) -> object:
    text = os.environ[name].strip()
    if flag.nargs == 0:
        return settings.switch(name)
    if isinstance(flag, argparse._AppendAction):
        return text.replace(",", " ").split()
    try:
        return flag.type(text) if callable(flag.type) else text
    except argparse.ArgumentTypeError as error:
        raise UsageError(f"{settings.origin(name)} {error}") from None
