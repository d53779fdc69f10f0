"""Tries users' ASP in a worker process first, under limits on time and memory.

Nothing interrupts clingo while it grounds, and a join can take for ever without making a rule. A process
can be ended.
"""

import atexit
import collections
import json
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gatewright.policies.call import UndecidableError

CPU_SECONDS = 2.0
MAX_MEMORY_MIB = 1024
MAX_GROUND_RULES = 200_000
MAX_POOL_EXPANSION = 200_000  # characters that pools may add to a file
SOLVING_SECONDS = 20.0  # an archived policy is ground whole, however many rules it has
WAIT_SECONDS = 60  # reached only if the worker is stopped or starved


class PastLimitError(UndecidableError):
    """The fault is in the rules, so another trial would end the same way."""


def try_reading(text: str) -> None:
    """Raises `PastLimitError` if the text is past a limit. Its mistakes are for the reader to name."""
    if _WORKER.outcome("read", text, MAX_POOL_EXPANSION) == "size":
        raise PastLimitError(
            f"the pools in the ASP rules expand to more than {MAX_POOL_EXPANSION:,} characters"
        )


def try_grounding(texts: Sequence[str], inputs: Sequence[str]) -> None:
    """Raises `PastLimitError` if the rules are past a limit when any of `inputs` may be true."""
    outcome = _WORKER.outcome("ground", texts, inputs, MAX_GROUND_RULES)
    if outcome == "size":
        raise PastLimitError(f"the ASP rules grow to more than {MAX_GROUND_RULES:,} ground rules")
    if outcome != "fine":
        raise PastLimitError("clingo cannot ground the ASP rules")


def solve_apart(program: str) -> list[dict[str, list[str]]]:
    """For each answer set, the first argument of each shown atom, by predicate. Raises `PastLimitError`."""
    outcome, _, models = _WORKER.outcome("solve", program, seconds=SOLVING_SECONDS).partition(" ")
    if outcome != "fine":
        raise PastLimitError("clingo cannot solve the ASP rules, or their answer is too large")
    return [collections.defaultdict(list, model) for model in json.loads(models)]


class _Worker:
    """It starts on first use, and again after a trial that failed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        atexit.register(self.close)
        os.register_at_fork(after_in_child=self._disown)

    def _disown(self) -> None:
        """Two processes that shared one worker would read each other's answers."""
        self._inherited, self._process, self._turn = self._process, None, threading.Lock()

    def outcome(self, *question: object, seconds: float | None = None) -> str:
        seconds = seconds or CPU_SECONDS
        with self._turn:
            answer, status = "", None
            try:
                answer = self._ask(json.dumps([seconds, *question]).encode())
            except OSError as error:
                raise UndecidableError(f"no process could try the ASP rules out: {error}") from None
            finally:
                if not answer.startswith(("fine", "mistake")):
                    status = self.close()
        if status == -signal.SIGPROF:
            raise PastLimitError(
                f"the ASP rules take more than {seconds:g} s of processor time to ground. "
                "Look for a wide interval, or a rule that joins many variables."
            )
        if answer in ("", "memory"):
            raise PastLimitError(
                f"the ASP rules take more than {MAX_MEMORY_MIB:,} MiB of memory to ground, or crash clingo. "
                "Look for a wide interval, or a term that grows without end."
            )
        return answer

    def close(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        return process.wait()

    def _ask(self, question: bytes) -> str:
        if self._process is None or self._process.poll() is not None:
            self.close()
            script = Path(__file__).with_name("worker.py")
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(script), str(MAX_MEMORY_MIB << 20)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=script.anchor,  # or an empty entry in PYTHONPATH would import from the agent's folder
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None
        assert answers is not None
        questions.write(question + b"\n")
        questions.flush()
        if not select.select([answers], [], [], WAIT_SECONDS)[0]:
            raise TimeoutError(f"it gave no answer in {WAIT_SECONDS} s")
        return answers.readline().decode().strip()


_WORKER = _Worker()
