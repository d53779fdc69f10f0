"""The process that tries users' ASP out: a line of `[seconds, job, *arguments]` in, its outcome out.

It is run as a script, and imports nothing of the gateway's.
"""

import contextlib
import json
import os
import queue
import resource
import signal
import sys
import threading
from collections.abc import Sequence
from typing import cast

import clingo
from clingo import ast

_MAX_MODELS = 257  # one more than the readings of eight open matches
_MAX_ANSWER_LENGTH = 16 << 20
_MISTAKES = ("syntax error", "parsing failed", "grounding stopped", "too many messages")


class _TooLargeError(Exception):
    pass


class _Meter:
    """Stops a grounding that runs away, such as `n(X+1) :- n(X)`."""

    def __init__(self, allowance: int) -> None:
        self._left = allowance

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._left -= 1
        if self._left < 0:
            raise _TooLargeError


def serve(most_bytes: int) -> None:
    questions: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[questions], daemon=True).start()
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, most_bytes)):
        with contextlib.suppress(ValueError, OSError):  # it is lower already, or the system has no such limit
            resource.setrlimit(limit, (value, value))
    # With no handler the kernel ends the process, whatever it is in the middle of.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    while True:
        cpu_seconds, job, *arguments = json.loads(questions.get())
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        outcome = "fine"
        try:
            if job == "solve":
                outcome += f" {_solve(*arguments)}"
            else:
                _read(*arguments) if job == "read" else _ground(*arguments)
        except _TooLargeError:
            outcome = "size"
        except MemoryError:
            outcome = "memory"
        except RuntimeError as error:
            outcome = "mistake" if str(error).startswith(_MISTAKES) else "memory"
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(outcome, flush=True)


def _listen(questions: "queue.SimpleQueue[bytes]") -> None:
    """However the parent ends, its pipe closes. That is noticed here even while clingo is at work."""
    for line in sys.stdin.buffer:
        questions.put(line)
    os._exit(0)


def _read(text: str, most_growth: int) -> None:
    """Even before grounding, pools such as `p(1;2)` multiply and a deep term overflows the stack."""
    control = clingo.Control(["--warn=none"])
    rules = _add(control, text)
    control.ground([])
    if sum(len(str(each)) for rule in rules for each in rule.unpool()) > 2 * len(text) + most_growth:
        raise _TooLargeError


def _ground(texts: Sequence[str], inputs: Sequence[str], most_rules: int) -> None:
    control = clingo.Control(["--warn=none"])
    control.register_observer(cast(clingo.Observer, _Meter(most_rules)))
    control.add("".join(f"#external {atom}. [free]\n" for atom in inputs))
    for text in texts:
        _add(control, text)
    control.ground()
    # An id such as `f(X,X)`, nested, is quick to build and takes for ever to write in a receipt.
    for verdict in ("allow", "ask", "deny"):
        for atom in control.symbolic_atoms.by_signature(verdict, 1):
            str(atom.symbol)


def _solve(program: str) -> str:
    """Its text must have been checked for directives: this would obey an `#include`."""
    control = clingo.Control([f"--models={_MAX_MODELS}", "--warn=none"])
    control.add(program)
    control.ground()
    models = []
    with control.solve(yield_=True) as handle:
        for model in handle:
            shown: dict[str, list[str]] = {}
            for symbol in model.symbols(shown=True):
                for term in symbol.arguments[:1]:
                    is_text = term.type == clingo.SymbolType.String
                    shown.setdefault(symbol.name, []).append(term.string if is_text else str(term))
            models.append(shown)
    if len(answer := json.dumps(models)) > _MAX_ANSWER_LENGTH:
        raise _TooLargeError
    return answer


def _add(control: clingo.Control, text: str) -> list[ast.AST]:
    statements: list[ast.AST] = []
    ast.parse_string(text, statements.append)
    rules = [statement for statement in statements if statement.ast_type == ast.ASTType.Rule]
    with ast.ProgramBuilder(control) as builder:
        for rule in rules:
            builder.add(rule)
    return rules


if __name__ == "__main__":
    serve(int(sys.argv[1]))
