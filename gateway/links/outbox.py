"""Writes to a pipe without ever blocking on it."""

import os
from collections import deque
from collections.abc import Callable

from gatewright.gateway.mcp import CLIENT, SERVER, Side


class Outbox:
    """Frames waiting for one descriptor, each counted against the side whose input produced it."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.closed = False
        self.written = 0
        self.backlog: dict[Side, int] = {CLIENT: 0, SERVER: 0}
        self._queue: deque[tuple[memoryview, Side, list[Callable[[], None]]]] = deque()

    @property
    def pending(self) -> bool:
        return bool(self._queue)

    def send(self, data: bytes, cause: Side) -> None:
        """Writes what the pipe takes now, and queues the rest."""
        if self.closed:
            return
        sent = 0
        if not self._queue:
            sent = self._write(data)
        if sent < len(data) and not self.closed:
            self._queue.append((memoryview(data)[sent:], cause, []))
            self.backlog[cause] += len(data) - sent

    def then(self, action: Callable[[], None]) -> None:
        """Run `action` once everything sent so far has been written, or never can be."""
        if self._queue:
            _, _, actions = self._queue[-1]
            actions.append(action)
        else:
            action()

    def flush(self) -> None:
        """Writes as much of the queue as the pipe takes. Call it when the descriptor is writable."""
        while self._queue:
            rest, cause, actions = self._queue[0]
            sent = len(rest) if self.closed else self._write(rest)
            self.backlog[cause] -= sent
            if sent == len(rest):
                self._queue.popleft()
                for action in actions:
                    action()
            elif not self.closed:
                self._queue[0] = (rest[sent:], cause, actions)
                return

    def close(self) -> None:
        """Give up on what is waiting. The descriptor stays with its owner."""
        self.closed = True
        self.flush()

    def _write(self, data: bytes | memoryview) -> int:
        try:
            sent = os.write(self.fd, data)
        except BlockingIOError:
            return 0
        except OSError:
            self.closed = True
            return 0
        self.written += sent
        return sent
