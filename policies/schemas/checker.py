"""Validates arguments in a worker process.

Backtracking patterns, references that fan out and `uniqueItems` can each take for ever, partly in C code
that nothing interrupts. A process can be ended.
"""

import atexit
import json
import select
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

CPU_SECONDS = 1
WAIT_SECONDS = 20  # reached only if the worker is stopped or starved

_WORKER = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(CPU_SECONDS)]


class SchemaFault(msgspec.Struct, frozen=True):
    """Where the arguments break which keyword, or else why the schema is `unusable`."""

    place: tuple[str | int, ...] = ()
    keyword: str = ""
    unusable: str = ""


class SchemaChecker:
    """The worker starts on first use, and again after it has been ended."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        atexit.register(self.close)

    def first_fault(self, schema: object, arguments: Mapping[str, Any]) -> SchemaFault | None:
        with self._turn:
            try:
                answer = self._ask(json.dumps([schema, arguments]).encode())
            except OSError:
                answer = b""
            if not answer.endswith(b"\n"):
                self.close()
                return SchemaFault(
                    unusable=f"the check failed, or took more than {CPU_SECONDS} s of processor time"
                )
        fault: SchemaFault | None = msgspec.convert(json.loads(answer), SchemaFault | None)
        return fault

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            with suppress(OSError), worker:
                worker.kill()

    def _ask(self, question: bytes) -> bytes:
        if self._worker is None or self._worker.poll() is not None:
            self.close()
            self._worker = subprocess.Popen(
                _WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        questions, answers = self._worker.stdin, self._worker.stdout
        assert questions is not None
        assert answers is not None
        questions.write(question + b"\n")
        questions.flush()
        return answers.readline() if select.select([answers], [], [], WAIT_SECONDS)[0] else b""
