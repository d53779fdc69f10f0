"""Finds the effects of one program and its arguments, by the roles that `programs.yaml` gives them."""

import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from gatewright.policies.actions import sql, urls
from gatewright.policies.actions.effects import Effects, FileChange, ShellReader
from gatewright.policies.actions.loss.commands import of_command
from gatewright.policies.actions.shell import builtins, credentials, inline_code
from gatewright.policies.actions.shell.budget import FILES_PER_STEP
from gatewright.policies.actions.shell.footprint import STANDARD_INPUT, Footprint
from gatewright.policies.actions.shell.spelling import canonical_words
from gatewright.policies.actions.shell.table import (
    SYSTEM_FOLDERS,
    Arguments,
    Program,
    look_up,
    read_arguments,
    usual_name,
)
from gatewright.policies.actions.shell.values import UNKNOWN, Evaluate, State, Value
from gatewright.policies.call import KINDS, DataSource, Effect, UndecidableError

MAX_SQL_FILES = 8

_UNLISTED = Program(opaque=True, special="unlisted")
_REMOTE = re.compile(r"(?:[^/@:]+@)?(\[[\da-fA-F:]+\]|[^/@:]+):.*", re.DOTALL)
_LITERAL = re.compile(r"""(?<=['"])(?=[^\s'"./]*+[./])[^\s'"]{2,512}+(?=['"])""")
_EVALUATES = re.compile(r"\b(?:exec|eval|system|Function|runInThisContext)\b(?!_)")
_SHEBANG = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_FOLDER_ELSEWHERE = "/…"
_DOWNLOADS = re.compile(r"https?://")


class FollowApart(Protocol):
    def __call__(self, code: Value, state: State, stdin: Value, *, is_remote: bool) -> None: ...


class Shell(NamedTuple):
    """What an invocation needs from the script that it runs in."""

    footprint: Footprint
    evaluate: Evaluate  # for a program that runs a script of its own, such as `sh -c`
    reduce_script: ShellReader  # for one that a database server runs, in a shell of its own
    handlers: Mapping[str, Callable[["Invocation"], None]]  # by the `special` of a program's table entry
    follow_apart: FollowApart


class Invocation:
    def __init__(self, shell: Shell, argv: Sequence[Value], state: State, stdin: Value) -> None:
        self._shell = shell
        self.footprint = shell.footprint
        self.argv, self.state, self.stdin = argv, state, stdin
        self.texts = [word.text for word in argv]
        self.name = usual_name(argv[0].text)
        self.program = look_up(self.name) or _UNLISTED
        self.arguments = Arguments([], [])
        self.subcommand = ""  # of git
        self.subcommand_words: Sequence[Value] = ()
        self.output: Value | None = None
        self.downloaded = stdin.downloaded or any(word.downloaded for word in argv)
        self.recursive = self.sends = self.has_code = False
        self.inputs: list[Value] = []
        self.written: list[Value] = []
        self.changes: dict[Value, list[FileChange]] = {}  # to those that do not simply take its output
        self.addresses: list[Value] = []
        self.sources: tuple[DataSource, ...] = ()  # of its output
        self.is_silent = False  # its output goes only into the files that it writes
        self.code = ""  # in another language, that the command spells out

    def run(self) -> Value:
        """Add the effects, and give what is known of the output."""
        self.footprint.budget.spend(1 + len(self.argv) // FILES_PER_STEP)
        self.footprint.programs_run += 1
        with self.footprint.budget.deeper():
            self._identify()
            if self.stdin.typed:
                self._shell.handlers["typed input"](self)
            self._follow(self._descend())
        for address in self.addresses:
            self.footprint.reach("send" if self.sends else "fetch", address)
        for kind in KINDS:
            if kind in self.program.does and not (self.addresses and kind in ("fetch", "send")):
                self.footprint.effects.add(Effect(kind))
        self._shell.handlers["data flow"](self)
        output = self.output or UNKNOWN
        is_filter = self.name in ("tr", "dd") or "read*" in self.program.operands
        if is_filter and self.stdin.typed and not self.inputs:
            output = replace(output, typed=True)
        sources = self.sources
        if self.has_code:
            sources += output.sources
        output = replace(output, downloaded=output.downloaded or self.downloaded, sources=sources)
        self.footprint.downloaded |= output.downloaded
        for file in self.written:
            self.footprint.store(file, output, self.state, append=True, changes=self.changes.get(file, ()))
        if self.is_silent:
            return replace(output, sources=())
        return output

    def launch(self, argv: Sequence[Value], stdin: Value | None = None) -> None:
        state, rest = self.state, list(argv)
        while rest and (rest[0].text == "-" or re.match(r"\w+=", rest[0].text)):
            self.footprint.budget.spend(len(rest) // 64 + len(state.variables) // 8)
            state = builtins.assign(rest.pop(0), state, self.footprint, exported=True)
        if rest:
            self.has_code = True
            self.output = Invocation(self._shell, rest, state, stdin or self.stdin).run()
            self.downloaded |= self.output.downloaded

    def evaluate(self, code: Value, stdin: Value | None = None) -> None:
        """A new shell has only the variables that were exported, which is not tracked."""
        self.has_code = True
        inherited = tuple(
            (n, v if not n.isidentifier() else replace(v, known=False)) for n, v in self.state.variables
        )
        _, self.output = self._shell.evaluate(
            code, replace(self.state, variables=inherited), stdin or self.stdin
        )

    def run_from_disk(self, file: Value, arguments: Sequence[Value], *, needs_shebang: bool = False) -> None:
        """Follows a shell script that is on disk already."""
        code = None if self.footprint.effects.is_remote else self.footprint.on_disk(file, self.state)
        if code and (not needs_shebang or _is_shell_script(file.text, code.text)):
            state = builtins.with_parameters(State(self.state.folders, self.state.lost), arguments)
            state = state.set("0", file).set("BASH_SOURCE", file)
            self._shell.follow_apart(code, state, self.stdin, is_remote=False)

    def run_elsewhere(self, code: Value) -> None:
        """Follows a command on another machine or in a container, whose working folder is not known."""
        self._shell.follow_apart(code, State((_FOLDER_ELSEWHERE,)), self.stdin, is_remote=True)

    def read(self, file: Value) -> Value:
        if file.text in STANDARD_INPUT:
            content = self.stdin
        else:
            self.footprint.touch("read", file, self.state, tree=self.recursive)
            content = self.footprint.content(file, self.state)
        self.downloaded |= content.downloaded
        self.inputs.append(content)
        return content

    def write(self, file: Value, *, tree: bool = False) -> None:
        if file.text != "-":
            self.footprint.touch("write", file, self.state, tree=tree)
            self.written.append(file)

    def interpret(self, code: Value) -> None:
        """Code in another language. Its strings may be paths, or commands that it hands to a shell."""
        self.has_code = True
        self.code += code.text
        if code.typed:
            self.footprint.runs_typed()
        self.footprint.doubt()
        fetches = self.downloaded or _DOWNLOADS.search(code.text)
        if code.downloaded or (fetches and _EVALUATES.search(code.text)):
            self.footprint.runs_download()
        for literal in dict.fromkeys(_LITERAL.findall(code.text)[:1000]):
            self.footprint.guess(Value(literal), self.state)
        for command in inline_code.commands_in(code.text):
            self._shell.evaluate(Value(command, known=False), self.state, UNKNOWN)
        self.footprint.effects.launched(re.findall(r"[\w./@=-]+", code.text))

    def _identify(self) -> None:
        first = self.argv[0]
        folder = os.path.dirname(first.text)
        if first.downloaded:
            self.footprint.runs_download()
        if self.name != os.path.basename(first.text):  # elsewhere it may be another program
            self.footprint.doubt()
        if first.typed:
            self.footprint.runs_typed()
        if not first.known:
            self.footprint.doubt()
            self.footprint.effects.launched(["gatewright", *self.texts[1:8]])
        if folder and folder not in SYSTEM_FOLDERS:
            self.footprint.doubt()
            self.footprint.execute(first, self.state)
            self.footprint.effects.guess_file(first.text, ["read"], folders=self.state.folders)
        code = self.footprint.content(first, self.state)
        if code.downloaded or (folder and code.text != UNKNOWN.text):
            self.evaluate(code)
        elif folder and folder not in SYSTEM_FOLDERS:
            self.run_from_disk(first, self.argv[1:], needs_shebang=True)

    def _descend(self) -> Sequence[Value]:
        """Go down to the subcommand, note the command, and give the words that are left."""
        path, words = [self.argv[0].text], self.argv[1:]
        while self.program.commands:
            self.arguments = read_arguments(self.program, words)
            operands = self.arguments.operands
            if operands and self.program.special == "git":
                self._before_git(operands)
            if not operands or not (subcommand := self.program.subcommands.get(operands[0].text)):
                if operands and self.program.special == "git":
                    self._note([*path, *(word.text for word in operands)])
                    self.program = Program(opaque=True)
                    return operands
                break
            if self.program.special != "git":
                self._apply_options()
            self.program, words = subcommand, operands[1:]
            path.append(operands[0].text)
        self._note([*path, *(word.text for word in words)])
        return words

    def _before_git(self, operands: Sequence[Value]) -> None:
        """`-C` and `-c` come first, and hold for whichever subcommand follows."""
        self._apply_options()
        self.subcommand = operands[0].text
        self.subcommand_words = operands
        self._shell.handlers["git"](self)

    def _note(self, words: list[str]) -> None:
        """A rule that refuses may spell the command as it was written, or as the table does."""
        self.footprint.effects.command(words)
        for spelling in (self.texts, canonical_words([self.name, *words[1:]])):
            if spelling[1:] != words[1:] or self.name != os.path.basename(words[0]):
                self.footprint.effects.add(Effect("exec", command=(self.name, *spelling[1:]), guessed=True))

    def _follow(self, words: Sequence[Value]) -> None:
        program = self.program
        if program is not _UNLISTED and [word.text for word in words] in (["--version"], ["--help"]):
            self.program = Program()
            return
        self.arguments = arguments = read_arguments(program, words)
        # An unknown word could be any option.
        if program.opaque or not all(word.known for word in words):
            self.footprint.doubt()
        if program.opaque and self.name not in ("git", "gh", "glab"):
            self.footprint.execute(Value("."), self.state)
        self.recursive = program.recursive == "always" or arguments.has(*program.recursive.split())
        self._apply_options()
        roles = program.roles(arguments)
        if "command*" in roles:
            fixed = roles.index("command*")
            for role, operand in zip(roles[:fixed], arguments.operands, strict=False):
                self.apply(role, operand)
            rest = arguments.operands[fixed:]
            self.launch(rest[1:] if rest[:1] == [Value("--")] else rest)
        else:
            for role, operand in _assign_roles(roles, arguments.operands):
                self.apply(role, operand)
        if program.special:
            self._shell.handlers[program.special](self)
        if program.opaque and (not self.has_code or "script" in roles):
            loss = of_command([self.name, *self.texts[1:]])
            self.footprint.effects.losses += [loss] if loss else []

    def _apply_options(self) -> None:
        for option in sorted(self.arguments.options, key=lambda option: option.role != "folder"):
            if not option.listed and not self.program.lenient:
                self.footprint.doubt()
            if option.value is not None:
                harmless = self.program.lenient and option.role == "guess" and not option.listed
                self.apply("mention" if harmless else option.role, option.value)

    def apply(self, role: str, word: Value) -> None:
        footprint, state = self.footprint, self.state
        match role:
            case "data":
                pass
            case "read":
                self.read(word)
            case "write":
                self.write(word, tree=self.recursive)
            case "edit":
                self.read(word)
                self.write(word)
            case "look":
                footprint.look(word, state)
            case "use":
                footprint.use(word, state)
            case "make":
                footprint.touch("write", word, state)
                footprint.made.update(footprint.places(word, state))
            case "delete":
                footprint.remove(word, state, tree=self.recursive)
            case "replace":
                self.write(word)
                footprint.overwrite(word, UNKNOWN, state)
            case "device":
                footprint.touch("write", word, state)
                if word.text.startswith("/dev/") or not word.known:
                    footprint.wipes(word)
            case "folder":
                self.state = builtins.enter(word, state, footprint)
            case "shell":
                self.evaluate(word)
            case "code":
                self.interpret(word)
            case "script" if urls.is_url(word.text):
                self.has_code = True
                footprint.reach("fetch", word)
                footprint.runs_download()
            case "script":
                footprint.execute(word, state)
                self.interpret(self.read(word))
            case "sql":
                self.query(word)
            case "url" | "remote" | "host":
                self._address(role, word)
            case "upload":
                self.sends = True
                listed = re.fullmatch(r"\{(.*)\}", word.text)  # curl expands braces itself
                for name in listed[1].split(",") if listed else [word.text]:
                    self.read(word.saying(name))
            case "body":
                self.sends = True
                if found := re.match(r'(?:[\w\[\].-]*=?)[@<]"?([^;"]+)', word.text):
                    self.read(word.saying(found[1]))
            case "payload":
                self.sends = True
            case "mention":
                footprint.guess(word, state, "read")
            case _:
                footprint.doubt()
                self.guess(word)

    def guess(self, word: Value) -> None:
        if word.text in self._used_files and not urls.is_url(word.text):
            self.footprint.use(word.saying(word.text.rpartition("=")[2]), self.state)
        else:
            self.footprint.guess(word, self.state)

    @functools.cached_property
    def _used_files(self) -> set[str]:
        return credentials.used_files(self.texts)

    def query(self, text: Value) -> None:
        self.has_code = True
        if text.downloaded:
            self.footprint.runs_download()
        if text.typed:
            self.footprint.runs_typed()
        if not text.known:
            self.footprint.doubt()
        for source in text.sources[:MAX_SQL_FILES]:
            if source.kind == "file":
                self._query_from_disk(source.name)
        if text.text != UNKNOWN.text:
            sql.reduce_sql(text.text, self.program.dialect, self.footprint.effects, self._shell.reduce_script)
        for command in re.findall(r"(?m)^(?:\\!|\.shell|\.system|system )(.*)", text.text):
            self._shell.evaluate(Value(command, known=False), self.state, UNKNOWN)

    def _query_from_disk(self, path: str) -> None:
        """A file of SQL stays `opaque`, but for what it would lose."""
        statements = self.footprint.on_disk(Value(path), self.state)
        if statements:
            effects = Effects((), (), declared=False)
            with suppress(UndecidableError):
                sql.reduce_sql(statements.text, self.program.dialect, effects, self._shell.reduce_script)
            self.footprint.effects.losses += effects.losses

    def remote_host(self, word: Value) -> Value | None:
        """Of `user@host:path`, or of a URL."""
        if urls.is_url(word.text):
            return word
        found = _REMOTE.fullmatch(word.text)
        return word.saying(f"ssh://{found[1]}") if found else None

    def _address(self, role: str, word: Value) -> None:
        if word.text.lower().startswith("file:"):
            self.footprint.effects.file("write" if self.sends else "read", word.text, tree=True)
        elif role == "url":
            self.addresses.append(word)
        elif role == "host":
            self.addresses.append(word if urls.is_url(word.text) else word.saying(f"tcp://{word.text}"))
        elif host := self.remote_host(word):
            self.addresses.append(host)
        else:
            self.footprint.guess(word, self.state, "read")
        self.sends |= "send" in self.program.does
        self.downloaded |= role != "remote"


def _is_shell_script(name: str, text: str) -> bool:
    if text.startswith("#!"):
        return bool(_SHEBANG.match(text))
    return name.endswith(".sh")


def _assign_roles(roles: list[str], operands: list[Value]) -> Iterator[tuple[str, Value]]:
    """The role with a star takes what the others leave. With a dot, it takes `.` if that is nothing."""
    star = next((index for index, role in enumerate(roles) if "*" in role), len(roles))
    before, after = roles[:star], roles[star + 1 :]
    middle = max(len(operands) - len(before) - len(after), 0)
    starred = roles[star] if star < len(roles) else "guess"
    yield from zip([*before, *[starred.rstrip("*.")] * middle, *after], operands, strict=False)
    if not middle and starred.endswith("."):
        yield starred.rstrip("*."), Value(".")
