"""Follows a script through its lists, pipes and loops, in every state that the shell may be in."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import builtins
from gatewright.policies.actions.shell.expansion import ASSIGNMENT, Expander
from gatewright.policies.actions.shell.footprint import STANDARD_INPUT, Footprint, absence_of
from gatewright.policies.actions.shell.invocation import Invocation, Shell
from gatewright.policies.actions.shell.nodes import Command, Piece, Pipeline, Redirect, Script, Word, bare
from gatewright.policies.actions.shell.special import SPECIALS
from gatewright.policies.actions.shell.spelling import canonical
from gatewright.policies.actions.shell.syntax import parse
from gatewright.policies.actions.shell.values import UNKNOWN, State, Value, joined, sources_of
from gatewright.policies.call import DataSource, UndecidableError

MAX_STATES = 8
MAX_FOLDERS = 64
MAX_NESTING = 3  # of scripts on disk and commands for other machines
ROUNDS = 3  # of a loop, before what it changes is taken to be unknown

_SILENT = Value()
_LISTING = ("set", "export", "declare", "typeset")  # given no name, they print every variable


class Outcome(NamedTuple):
    succeeded: list[State]
    failed: list[State]
    output: Value = _SILENT

    @property
    def states(self) -> list[State]:
        return self.succeeded + self.failed


def follow_script(text: str, effects: Effects) -> None:
    flow = Flow(Footprint(effects))
    script, understood = parse(text, flow.footprint.budget)
    if understood:
        effects.spellings[text] = canonical(text, script)
    else:
        flow.footprint.doubt()
    stdin = replace(UNKNOWN, typed=effects.hides_input)
    outcome = flow.script(script, [State(effects.starting_folders())], stdin)
    effects.printed += outcome.output.sources
    flow.finish()


def follow_argv(words: Sequence[str], effects: Effects) -> None:
    flow = Flow(Footprint(effects))
    # The tool may yet hand the words to a shell, so `~` is taken for the home folder.
    argv = [Value(re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: os.path.expanduser("~"), word)) for word in words]
    effects.printed += flow.invoke(argv, State(effects.starting_folders()), UNKNOWN).sources
    flow.finish()


class Flow:
    def __init__(self, footprint: Footprint, nesting: int = 0) -> None:
        self.footprint = footprint
        self._nesting = nesting
        self._functions: dict[str, Script] = {}
        self._uncalled: dict[str, State] = {}
        self._calling: set[str] = set()
        self._consumers: list[tuple[Script, State]] = []  # of `>(…)`
        self._leaving: list[State] = []  # by `break`, `continue` or `return`

    def invoke(self, argv: Sequence[Value], state: State, stdin: Value) -> Value:
        """Adds the effects of running a program, and returns what is known of its output."""
        return self._invocation(argv, state, stdin).run()

    def _invocation(self, argv: Sequence[Value], state: State, stdin: Value) -> Invocation:
        shell = Shell(self.footprint, self.evaluate, follow_script, SPECIALS, self.follow_apart)
        return Invocation(shell, argv, state, stdin)

    def follow_apart(self, code: Value, state: State, stdin: Value, *, is_remote: bool) -> None:
        """Follows a script on disk, or a command for another machine, for what it would lose or send.

        Its other effects stay `opaque`, and one that is too long to follow is no reason to refuse the call.
        """
        outer = self.footprint
        if self._nesting >= MAX_NESTING:
            return
        is_remote = is_remote or outer.effects.is_remote
        effects = Effects(outer.effects.folders, (), declared=False, is_remote=is_remote)
        if not is_remote:
            effects.assessor = outer.effects.assessor
        flow = Flow(Footprint(effects, is_from_disk=not is_remote), self._nesting + 1)
        with suppress(UndecidableError):
            flow.evaluate(code, state, stdin)
            flow.finish()
        outer.budget.spend(flow.footprint.budget.spent // 16)
        outer.effects.losses += effects.all_losses()
        outer.effects.blind_spots += effects.blind_spots
        if is_remote:
            return
        outer.effects.outflows += effects.outflows
        for outflow in effects.outflows:
            for source in outflow.payload + outflow.credentials:
                if source.kind == "file":
                    outer.effects.guess_file(source.name, ["opaque"])

    def finish(self) -> None:
        """Follow what may run at a time that the script does not show."""
        while self._uncalled or self._consumers:
            if self._consumers:
                body, state = self._consumers.pop()
                self.script(body, [state], replace(UNKNOWN, downloaded=self.footprint.downloaded))
            else:
                name, state = self._uncalled.popitem()
                self._call(name, [UNKNOWN], state, UNKNOWN)

    def evaluate(self, code: Value, state: State, stdin: Value) -> tuple[list[State], Value]:
        """Text that is run as a script."""
        if code.downloaded:
            self.footprint.runs_download()
        if code.typed:
            self.footprint.runs_typed()
        if code.raw:
            self.evaluate(code.saying(code.raw), state, stdin)
        self.footprint.budget.spend_on(code.text)
        script, understood = (
            parse(code.text, self.footprint.budget) if code.text != UNKNOWN.text else ((), False)
        )
        if not (understood and code.known):
            self.footprint.doubt()
        outcome = self.script(script, [state], stdin)
        return outcome.states, outcome.output

    def script(self, script: Script, states: list[State], stdin: Value) -> Outcome:
        last, joiner, outputs, started = Outcome(states, []), ";", [], states
        with self.footprint.budget.deeper():
            for pipeline in script:
                if joiner in (";", "&"):
                    # What follows an `exit` is judged all the same.
                    started = entering = self._few(last.states) or started
                else:
                    entering = self._few(last.succeeded if joiner == "&&" else last.failed)
                now = self._pipeline(pipeline, entering or started, stdin)
                if not entering:
                    now = Outcome([], [], now.output)
                last = Outcome(
                    now.succeeded + (last.succeeded if joiner == "||" else []),
                    now.failed + (last.failed if joiner == "&&" else []),
                )
                if now.output != _SILENT:
                    outputs.append(now.output if joiner in (";", "&") else replace(now.output, known=False))
                if (joiner := pipeline.then) == "&":
                    last = Outcome(started, [])
        return Outcome(last.succeeded, last.failed, joined(outputs))

    def _pipeline(self, pipeline: Pipeline, states: list[State], stdin: Value) -> Outcome:
        succeeded, failed, outputs = [], [], []
        for state in states:
            outcome = Outcome([], [], stdin)
            for command in pipeline.commands:
                outcome = self._command(command, state, outcome.output)
            if len(pipeline.commands) > 1:  # each is a subshell
                outcome = Outcome([state], [state], outcome.output)
            succeeded += outcome.succeeded
            failed += outcome.failed
            outputs.append(outcome.output)
        output = _either(outputs)
        return Outcome(failed, succeeded, output) if pipeline.negated else Outcome(succeeded, failed, output)

    def _command(self, command: Command, state: State, stdin: Value) -> Outcome:
        self.footprint.budget.spend(1 + len(state.variables) // 8)
        expander = Expander(self.footprint.budget, state, lambda piece: self._substitute(piece, state, stdin))
        given, files = self._redirect(command.redirects, expander, state, stdin)
        if command.kind == "simple":
            outcome = self._simple(command.words, expander, state, given)
        else:
            outcome = self._compound(command, expander, state, given)
        for file, appends in files:
            if not appends:
                self.footprint.overwrite(file, outcome.output, state)
            self.footprint.store(file, outcome.output, state, append=appends)
        if any(
            redirect.descriptor in ("", "1") and ">" in redirect.operator for redirect in command.redirects
        ):
            outcome = outcome._replace(output=replace(UNKNOWN, downloaded=outcome.output.downloaded))
        # A redirection that fails keeps the command from running.
        return outcome._replace(failed=[*outcome.failed, state]) if files else outcome

    def _substitute(self, piece: Piece, state: State, stdin: Value) -> Value:
        if piece.kind == "murky":
            self.footprint.doubt()
        elif piece.text == ">":
            self._consumers.append((piece.body, state))
        else:
            return self.script(piece.body, [state], stdin).output
        return UNKNOWN

    def _redirect(
        self, redirects: Sequence[Redirect], expander: Expander, state: State, stdin: Value
    ) -> tuple[Value, list[tuple[Value, bool]]]:
        """What the command reads, and the files that take its output."""
        files = []
        for redirect in redirects:
            operator = redirect.operator
            if operator.startswith("<<"):
                stdin = expander.whole(redirect.word)
                continue
            for file in expander.fields(redirect.word):
                if operator.endswith("&") and re.fullmatch(r"\d*-?", file.text):
                    continue
                if "<" in operator:
                    self.footprint.touch("read", file, state)
                    if file.text not in (*STANDARD_INPUT, "/dev/tty") or not stdin.typed:
                        stdin = self.footprint.content(file, state)
                if ">" in operator:
                    self.footprint.touch("write", file, state)
                    if redirect.descriptor in ("", "1") and file.text != "/dev/null":
                        files.append((file, ">>" in operator))
        return stdin, files

    def _simple(self, words: Sequence[Word], expander: Expander, state: State, stdin: Value) -> Outcome:
        count = next((index for index, word in enumerate(words) if not _assigns(word)), len(words))
        declares = count < len(words) and bare(words[count]) in builtins.DECLARING
        argv: list[Value] = []
        for word in words[count:]:
            argv += [expander.whole(word)] if declares and _assigns(word) else expander.fields(word)
        inner = state
        for word in words[:count]:
            expander.state = inner = builtins.assign(
                expander.whole(word), inner, self.footprint, exported=bool(argv)
            )
        if not argv:
            substitutes = any(piece.kind == "output" for word in words for piece in word)
            return Outcome([inner], [inner] if substitutes else [], _SILENT if words else stdin)
        while len(argv) > 1 and argv[0].text in ("builtin", "command") and argv[1].text in builtins.NAMES:
            self.footprint.budget.spend(len(argv))
            argv = argv[1:]
        name = argv[0].text
        called = self._call(name, argv[1:], inner, stdin) if name in self._functions else None
        if name in ("break", "continue", "return"):
            self._leaving.append(state)
        if name in builtins.NAMES:
            succeeded, failed = builtins.run(argv, inner, stdin, self.footprint, self.evaluate)
            if name in ("source", ".") and len(argv) > 1 and argv[1].text.endswith(".sh"):
                self._invocation(argv, inner, stdin).run_from_disk(argv[1], argv[2:])
            if count:  # whether the assignments outlast a builtin depends on the shell
                succeeded += [replace(state, folders=s.folders, lost=s.lost) for s in succeeded]
            output = (
                replace(UNKNOWN, downloaded=stdin.downloaded) if name in ("eval", "source", ".") else _SILENT
            )
            if len(argv) <= 2 and name in _LISTING and all(word.text in ("-p", "-x") for word in argv[1:]):
                output = replace(UNKNOWN, sources=(DataSource("environment"),))
            outcome = Outcome(succeeded, failed, output)
        else:
            outcome = _after_test(argv, state, self.invoke(argv, inner, stdin))
        return _any([outcome, called]) if called else outcome

    def _call(self, name: str, arguments: list[Value], state: State, stdin: Value) -> Outcome | None:
        if name in self._calling:
            return None
        self._uncalled.pop(name, None)
        self._calling.add(name)
        inside = builtins.with_parameters(state, arguments)
        outcome = self.script(self._functions[name], [inside], stdin)
        self._calling.remove(name)
        own = [(key, value) for key, value in state.variables if not key.isidentifier()]
        after = [
            replace(s, variables=(*own, *(pair for pair in s.variables if pair[0].isidentifier())))
            for s in outcome.states + self._leaving
        ]
        return Outcome(after, after, outcome.output)

    def _compound(self, command: Command, expander: Expander, state: State, stdin: Value) -> Outcome:
        bodies = command.bodies
        match command.kind:
            case "{":
                return self.script(bodies[0], [state], stdin)
            case "(":
                return Outcome([state], [state], self.script(bodies[0], [state], stdin).output)
            case "function":
                name = bare(command.words[0])
                self._functions[name] = self._functions.get(name, ()) + bodies[0]
                self._uncalled[name] = state
                return Outcome([state], [])
            case "if":
                branches, remaining = [], [state]
                for condition, body in zip(bodies[::2], bodies[1::2], strict=False):
                    test = self.script(condition, remaining, stdin)
                    branches += [
                        Outcome([], [], test.output),
                        self.script(body, test.succeeded or remaining, stdin),
                    ]
                    remaining = test.failed or remaining
                return _any([*branches, self.script(bodies[-1], remaining, stdin)])
            case "for":
                return self._for(command, expander, state, stdin)
            case "while" | "until":
                return self._repeat(bodies[0] + bodies[1], [state], stdin)
        words = [expander.whole(word) for word in command.words]
        if command.kind == "[[":
            builtins.test(words, state, self.footprint)
        return _any([Outcome([state], [state]), *(self.script(body, [state], stdin) for body in bodies)])

    def _for(self, command: Command, expander: Expander, state: State, stdin: Value) -> Outcome:
        name = bare(command.words[0]) if command.words else ""
        items = [item for word in command.words[2:] for item in expander.fields(word)] or [UNKNOWN]
        states, outputs = [state], []
        for item in items:
            named = [builtins.assign(item.saying(f"{name}={item.text}"), s, self.footprint) for s in states]
            leaving, self._leaving = self._leaving, []
            if item.known and not item.beneath:
                outcome = self.script(command.bodies[0], self._few(named), stdin)
            else:
                outcome = self._repeat(command.bodies[0], named, stdin)
            states = outcome.states + self._leaving or named
            # The next round sets the name anew, and without it most states are the same.
            self._leaving = leaving + self._few(s.set(name, UNKNOWN) for s in self._leaving)
            outputs.append(outcome.output)
        states = self._few(states + self._leaving)
        return Outcome(states, states, _either([*dict.fromkeys(outputs), UNKNOWN]))

    def _repeat(self, body: Script, states: list[State], stdin: Value) -> Outcome:
        states, output = self._few(states), UNKNOWN
        for round in range(ROUNDS + 1):
            if round == ROUNDS:
                states = [self._merged(states, lost=len({state.folders for state in states}) > 1)]
            outcome = self.script(body, states, stdin)
            output = _either([output, outcome.output])
            before, states = states, self._few(states + outcome.states + self._leaving)
            if states == before:
                break
        return Outcome(states, states, output)

    def _few(self, states: Iterable[State]) -> list[State]:
        distinct = list(dict.fromkeys(states))
        return distinct if len(distinct) <= MAX_STATES else [self._merged(distinct, lost=False)]

    def _merged(self, states: list[State], *, lost: bool) -> State:
        self.footprint.doubt()
        folders = tuple(dict.fromkeys(os.path.normpath(f) for state in states for f in state.folders))
        if len(folders) > MAX_FOLDERS:
            raise UndecidableError(f"the shell command could be in more than {MAX_FOLDERS} folders")
        names = sorted({name for state in states for name, _ in state.variables})
        variables = tuple((name, _either([state.get(name) or UNKNOWN for state in states])) for name in names)
        return State(folders, lost or any(state.lost for state in states), variables)


def _assigns(word: Word) -> bool:
    return bool(ASSIGNMENT.match(bare(word[:1])))


def _either(values: list[Value]) -> Value:
    if len(set(values)) == 1:
        return values[0]
    guess = next(
        (value.text for value in reversed(values) if value.text not in ("", UNKNOWN.text)), UNKNOWN.text
    )
    downloaded = any(value.downloaded for value in values)
    typed = any(value.typed for value in values)
    return Value(guess, known=False, downloaded=downloaded, sources=sources_of(values), typed=typed)


def _any(outcomes: list[Outcome]) -> Outcome:
    succeeded = [state for outcome in outcomes for state in outcome.succeeded]
    failed = [state for outcome in outcomes for state in outcome.failed]
    return Outcome(succeeded, failed, _either([outcome.output for outcome in outcomes]))


def _after_test(argv: Sequence[Value], state: State, output: Value) -> Outcome:
    """Notes on which branch an env file is missing, so that `[ -f .env ] || cp a .env` loses nothing."""
    words = [word.text for word in argv[:6] if word.text not in ("!", "]")]
    if (
        len(words) != 3
        or words[0] not in ("[", "test")
        or words[1] not in ("-f", "-e")
        or ".env" not in words[2]
    ):
        return Outcome([state], [state], output)
    missing = state.set(absence_of(Value(words[2]), state), Value())
    if argv[1].text == "!":
        return Outcome([missing], [state], output)
    return Outcome([state], [missing], output)
