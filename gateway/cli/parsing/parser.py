"""Builds the parser from the tables of commands, and answers a mistake with what was probably meant."""

import argparse
import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.commands import COMMANDS


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would have to work for ever.
        super().__init__(allow_abbrev=False, **settings)
        self.commands: dict[str, Parser] = {}
        self.headings: Mapping[str, Mapping[str, str]] = {}
        self.register("action", "parsers", _Commands)

    def add_subparsers(self, **settings: Any) -> Any:
        action = super().add_subparsers(metavar="COMMAND", required=True, prog=self.prog, **settings)
        self.commands = action.choices
        return action

    def walk(self) -> Iterator["Parser"]:
        yield self
        for command in self.commands.values():
            yield from command.walk()

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Each command reports its own mistakes, since only it knows what could have been meant."""
        if self.commands and not args:
            self.exit(2, self.format_help())
        if self.commands and args[0] not in (*self.commands, *self._option_string_actions):
            self._unknown_command(args[0])
        passed_on = []
        if self._passes_on() and "--" in args:
            passed_on = args[args.index("--") + 1 :]
            args = args[: args.index("--")]
        options, unknown = super().parse_known_args(args, namespace)
        if passed_on:
            options.passed_on = passed_on
        if unknown and self._passes_on():
            advice = _suggestion(_closest(unknown[0], self._option_string_actions))
            self.error(f"{unknown[0]!r} is not understood.{advice} The client's own arguments go after `--`")
        if unknown:
            self._unknown_word(unknown[0])
        if self._takes_command():
            self._check_dashes(args, options.command)
        return options, unknown

    def format_help(self) -> str:
        from gatewright.gateway.cli.parsing import help_text

        if self.commands:
            summaries = {name: command.description or "" for name, command in self.commands.items()}
            return help_text.command_list(self, self.headings or {"Commands": summaries})
        summary = self.description or ""
        self.description = help_text.sentence(summary)
        text = super().format_help()
        self.description = summary
        return text + help_text.examples(self.prog)

    def error(self, message: str) -> NoReturn:
        message = message.replace("the following arguments are required:", "this needs")
        message = message.removeprefix("argument ")
        message = message.replace("invalid int value:", "takes a whole number, not")
        stop = "" if message.endswith((".", "?")) else "."
        raise UsageError(f"{message}{stop}\nSee `{self.prog} --help`.")

    def _takes_command(self) -> bool:
        return any(action.nargs == argparse.REMAINDER for action in self._actions)

    def _passes_on(self) -> bool:
        """Whether all that follows `--` is another program's. argparse loses it after an operand."""
        return self.get_default("passed_on") is not None

    def _unknown_command(self, word: str) -> NoReturn:
        if word == "--" and "run" in self.commands:
            self.error("`run` is missing before `--`")
        if word == "help":
            self.exit(2, self.format_help())
        meant = [f"{self.prog} {name}" for name in _closest(word, self.commands)]
        elsewhere = [each.prog for each in build().walk() if each.prog.endswith(f" {word}")]
        self.error(f"there is no command {word!r}.{_suggestion(elsewhere or meant)}")

    def _unknown_word(self, word: str) -> NoReturn:
        if not word.startswith("-"):
            self.error(f"{word!r} is one argument too many")
        flag = word.partition("=")[0]
        advice = _suggestion(_closest(flag, self._option_string_actions))
        if self._takes_command() and not advice:
            advice = " If it is the command's, put it after `--` and the program's name."
        self.error(f"there is no option {flag!r}.{advice}")

    def _check_dashes(self, words: Sequence[str], command: Sequence[str]) -> None:
        """Or `run server --policy strict` would hand the flag to the server, and run under another policy."""
        if "--" in words[: len(words) - len(command) + 1]:
            return
        for flag in (word.partition("=")[0] for word in command):
            if flag in self._option_string_actions:
                self.error(
                    f"{flag} could be Gatewright's or {command[0]}'s. Put `--` between Gatewright's options "
                    f"and the command, as in: {self.prog} [options] -- {command[0]} ..."
                )


class _Commands(argparse._SubParsersAction):  # type: ignore[type-arg]
    def add_parser(self, name: str, **settings: Any) -> Any:
        return super().add_parser(name, description=settings["help"], **settings)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # slow to import

        sys.stdout.write(f"gatewright {version('gatewright')}\n")
        parser.exit()


def parse(words: Sequence[str]) -> argparse.Namespace:
    return build(words).parse_args(words)


def build(words: Sequence[str] | None = None) -> Parser:
    """With `words`, only the command that they name is imported and given its options."""
    parser = Parser(prog="gatewright", description="a security gateway for AI agents")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_commands(parser, "gatewright.gateway.cli", COMMANDS, words)
    return parser


def _add_commands(
    parser: Parser, package: str, headings: Mapping[str, Mapping[str, str]], words: Sequence[str] | None
) -> None:
    parser.headings = headings
    commands = parser.add_subparsers()
    for table in headings.values():
        for name, summary in table.items():
            command = commands.add_parser(name, help=summary)
            if words is not None and name not in words[:1]:
                continue
            module = importlib.import_module(f"{package}.{name.replace('-', '_')}")
            if hasattr(module, "COMMANDS"):
                _add_commands(command, module.__name__, module.COMMANDS, words and words[1:])
            else:
                module.configure(command)


def _closest(word: str, names: Iterable[str]) -> list[str]:
    import difflib

    known = {name.lstrip("-"): name for name in names}
    return [known[name] for name in difflib.get_close_matches(word.lstrip("-").lower(), known, 1, 0.65)]


def _suggestion(meant: Sequence[str]) -> str:
    return f" Did you mean {' or '.join(f'`{each}`' for each in meant)}?" if meant else ""
