"""Runs the demo's commands as a scratch user, and prints each with its output."""

import json
import os
import site
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright.gateway.cli.demo.client import Client, DemoError
from gatewright.gateway.system.terminal import visible

_PYTHON = [sys.executable, "-P", "-m"]  # -P: import nothing from the working folder
_GATEWRIGHT = [*_PYTHON, "gatewright"]
_SERVER = "gatewright.gateway.cli.demo.server"
_BOLD, _DIM, _RED, _GREEN = "1", "2", "31", "32"
_WIDTH = 96


class Stage:
    def __init__(self, home: Path) -> None:
        self.home, self.work, self.state = home, home / "work", home / "gatewright"
        self.work.mkdir()
        self.state.mkdir(mode=0o700)
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def heading(self, title: str) -> None:
        print(f"\n{self._styled(title, _BOLD)}")

    def say(self, text: str) -> None:
        print(textwrap.fill(text, _WIDTH, initial_indent="   ", subsequent_indent="   "), flush=True)

    def write(self, name: str, content: str, *, show: bool = False) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        if show:
            self._prompt(f"$ cat ~/{name}")
            self._quote(content, _DIM)

    def command(self, *words: str, status: int = 0, state: Path | None = None) -> None:
        """Run and show `gatewright WORDS`, which must exit with `status`."""
        self._prompt(f"$ {f'GATEWRIGHT_HOME={state} ' if state else ''}gatewright {' '.join(words)}")
        done = subprocess.run(
            [*_GATEWRIGHT, *words],
            cwd=self.work,
            env=self._environment(state or self.state),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        self._quote(done.stdout, _RED if done.returncode else None)
        if done.returncode != status:
            raise DemoError(f"`gatewright {' '.join(words)}` exited with {done.returncode}, not {status}")

    @contextmanager
    def session(self, name: str) -> Iterator[Client]:
        """A client that is connected, through the gateway, to the example server of that name."""
        self._prompt(f"$ gatewright run --name {name} -- python -m {_SERVER} {name}")
        with subprocess.Popen(
            [*_GATEWRIGHT, "run", "--name", name, "--session", "demo", "--", *_PYTHON, _SERVER, name],
            cwd=self.work,
            env=self._environment(self.state),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        ) as gateway:
            assert gateway.stdin is not None
            assert gateway.stdout is not None
            client = Client(gateway.stdin, gateway.stdout)
            self._quote(f"connected; tools: {', '.join(client.connect())}", _DIM)
            yield client

    def call(self, client: Client, tool: str, arguments: dict[str, str], *, expect: str) -> None:
        """Make and show one call, which must get the verdict `expect`."""
        self._prompt(f"agent> {tool} {json.dumps(arguments)}")
        verdict, text = client.call(tool, arguments)
        self._quote(*(("allowed", _GREEN) if verdict == "allow" else ("refused", _RED)))
        self._quote(text, None)
        if verdict != expect:
            raise DemoError(f"{tool} got the verdict {verdict}, not {expect}")

    def _environment(self, state: Path) -> dict[str, str]:
        """The person's own settings, state and policy stay out of it."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("GATEWRIGHT_")}
        kept["GATEWRIGHT_RESIDENT"] = "0"  # so that nothing outlives the demo
        kept["GATEWRIGHT_TELEMETRY"] = "0"
        kept["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        scratch = {"HOME": str(self.home), "GATEWRIGHT_HOME": str(state), "PYTHONIOENCODING": "utf-8"}
        # Python looks for packages installed with `pip --user` under HOME.
        return kept | scratch | {"PYTHONUSERBASE": site.getuserbase()}

    def _prompt(self, line: str) -> None:
        print(f"\n   {self._styled(self._tidy(line), _BOLD)}", flush=True)

    def _quote(self, text: str, style: str | None) -> None:
        for line in self._tidy(text).splitlines():
            print(f"     {self._styled(visible(line), style)}".rstrip(), flush=True)

    def _tidy(self, text: str) -> str:
        return text.replace(str(self.home), "~")

    def _styled(self, text: str, style: str | None) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style else text
