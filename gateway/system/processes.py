"""A server and all that it starts, on POSIX. Everything about process trees is in this file."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from gatewright.errors import UsageError

if TYPE_CHECKING:
    import psutil

TERMINATE_SECONDS = 1.5
"""From SIGTERM to SIGKILL. The official clients allow the gateway itself two seconds."""

# A killed gateway cannot clean up, but the kernel closes its pipes, and that ends the second `read`.
_WATCHER = 'read group || exit; read _; kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"'


class ProcessTree:
    """Runs a command in a process group of its own, which does not outlive this process."""

    _PIPE: int | None = None
    _ROLE = "command"

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        pass_fds: Sequence[int] = (),
        streams: Sequence[int | None] | None = None,
    ) -> None:
        stdin, stdout, stderr = streams or (self._PIPE, self._PIPE, None)
        self._final_status: int | None = None
        self._descendants: set[psutil.Process] = set()
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        try:
            self._child = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                bufsize=0,
                env=env,
                cwd=cwd,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._watcher.communicate()
            cause = error.strerror if isinstance(error, OSError) else error
            place = f" in {cwd}" if cwd else ""
            raise UsageError(f"cannot start the {self._ROLE} {command[0]!r}{place}: {cause}") from None
        assert self._watcher.stdin is not None
        self._watcher.stdin.write(b"%d\n" % self._child.pid)

    def status(self) -> int | None:
        """The exit status as a shell would give it, or None while the command runs."""
        status = self._child.poll()
        return status if status is None or status >= 0 else 128 - status

    def pass_on(self, number: int) -> None:
        """Signal the command. bubblewrap would die of the signal, and take the command with it unwarned."""
        import psutil

        with suppress(psutil.Error, ProcessLookupError, PermissionError):
            process = psutil.Process(self._child.pid)
            while process.name() == "bwrap" and (children := process.children()):
                process = min(children, key=lambda child: (child.create_time(), child.pid))
            if process.name() != "bwrap":
                group = os.getpgid(process.pid)
                if group != self._child.pid or process.pid == group:
                    os.killpg(group, number)
                else:
                    os.kill(process.pid, number)
            elif number != signal.SIGWINCH:  # the command has yet to start
                os.kill(self._child.pid, number)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops every process of the tree, and continues them on leaving."""
        self._note_descendants()
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def has_exited(self) -> bool:
        return self._child.poll() is not None

    def close_input(self) -> None:
        """Ask the server to exit."""
        self._note_descendants()
        if self._child.stdin:
            self._child.stdin.close()

    def stop(self, patience: float) -> int:
        """End the whole tree, giving the server `patience` seconds to go by itself. Returns its status."""
        if self._final_status is not None:  # its group's number may be another's by now
            return self._final_status
        self.close_input()
        _wait_until(self.has_exited, patience)
        self._note_descendants()
        self._signal(signal.SIGTERM)
        _wait_until(lambda: self.has_exited() and not self._has_survivors(), TERMINATE_SECONDS)
        self._signal(signal.SIGKILL)
        status = self._child.wait()
        if self._child.stdout:
            self._child.stdout.close()
        self._watcher.kill()
        self._watcher.communicate()
        self._final_status = status if status >= 0 else 128 - status
        return self._final_status

    def _note_descendants(self) -> None:
        """Remembers the command's descendants.

        Those that left the group can be traced only while their parents live.
        """
        if not self.has_exited():
            self._descendants.update(_CENSUS.descendants(self._child.pid))

    def _has_survivors(self) -> bool:
        """Whether any process of the tree still runs, not counting zombies.

        Zombies can be signalled, and in a container nobody may ever reap them.
        """
        if not self._signal(0):
            return False
        import psutil

        known = {process.pid for process in self._descendants if process.is_running()}
        for pid in psutil.pids():
            with suppress(psutil.Error, ProcessLookupError, PermissionError):
                if pid in known or os.getpgid(pid) == self._child.pid:
                    process = psutil.Process(pid)
                    if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                        return True
        return False

    def _signal(self, number: int) -> bool:
        """Signal the group and those that left it, and say whether anyone was there."""
        reached = False
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, number)
            reached = True
        for process in self._descendants:
            with suppress(ProcessLookupError, PermissionError):
                # `is_running` compares start times, so a reused pid is left alone.
                if process.is_running() and os.getpgid(process.pid) != self._child.pid:
                    os.kill(process.pid, number)
                    reached = True
        return reached


class ServerProcess(ProcessTree):
    """A server's process tree, with non-blocking pipes for its stdin and stdout."""

    _PIPE = subprocess.PIPE
    _ROLE = "server"

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        super().__init__(command, env=env, cwd=cwd, pass_fds=pass_fds)
        assert self._child.stdin is not None
        assert self._child.stdout is not None
        self.input_fd = self._child.stdin.fileno()
        self.output_fd = self._child.stdout.fileno()
        os.set_blocking(self.input_fd, False)
        os.set_blocking(self.output_fd, False)


class _ProcessSnapshot:
    """A recent list of all processes.

    Reading every process is slow, so the servers that are stopped together share one reading.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._children: dict[int, list[psutil.Process]] = {}
        self._began = 0

    def descendants(self, pid: int) -> list["psutil.Process"]:
        asked = time.monotonic_ns()
        with self._lock:
            if self._began <= asked:
                self._take()
            found = self._children.pop(pid, [])
            for process in found:
                found += self._children.pop(process.pid, [])
            return found

    def _take(self) -> None:
        import psutil

        self._began = time.monotonic_ns()
        self._children = {}
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                self._children.setdefault(process.ppid(), []).append(process)


_CENSUS = _ProcessSnapshot()


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True
