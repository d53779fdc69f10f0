"""A pseudo-terminal with a full-screen program in it, and a person's eyes and hands."""

import os
import re
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

PATIENCE = 90
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\].*?(\x07|\x1b\\)")


class Terminal:
    def __init__(self, command: Sequence[str], env: dict[str, str]) -> None:
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        env = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self._output = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def close(self) -> None:
        """Waits for the program, which something else must end."""
        self.process.wait()
        self._reader.join()
        os.close(self._ours)

    @property
    def text(self) -> str:
        """All that has been shown."""
        return _ESCAPES.sub("", self._output.decode(errors="replace"))

    def shows(self, words: str) -> bool:
        """Spaces do not count, since a program may move the cursor in their place."""
        return "".join(words.split()) in "".join(self.text.split())

    def type(self, keys: str) -> None:
        os.write(self._ours, keys.encode())

    def wait_until(self, condition: Callable[[], object], pressing: str = "") -> None:
        """`pressing` is typed again and again, since a new dialog ignores keys for a moment."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None, self.text[-4000:]
            assert time.monotonic() < deadline, self.text[-4000:]
            self.type(pressing)
            time.sleep(0.2)

    def _read(self) -> None:
        with suppress(OSError):  # as the program's end closes
            while chunk := os.read(self._ours, 65536):
                self._output += chunk
