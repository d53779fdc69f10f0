"""The child process of `run --url`: a stdio server that forwards everything to a remote one."""

import asyncio
import os
import signal

import uvloop

from gatewright.gateway.links.remote import launch
from gatewright.gateway.links.remote.link import opener
from gatewright.gateway.links.servers import Remote
from gatewright.gateway.mcp import Frame, LineSplitter
from gatewright.gateway.mcp.messages import Id
from gatewright.gateway.system import diagnostics
from gatewright.gateway.system.diagnostics import stderr


def main() -> int:
    if diagnostics.is_json():
        stderr.capture()
    uvloop.run(_serve(*launch.read_settings()))
    return 0


async def _serve(server: Remote, max_bytes: int) -> None:
    loop = asyncio.get_running_loop()
    pipes = _Pipes(server, max_bytes)
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, pipes.done.set)
    with open(os.dup(0), "rb", buffering=0) as stdin, open(os.dup(1), "wb", buffering=0) as stdout:
        pipes.output, _ = await loop.connect_write_pipe(lambda: pipes, stdout)
        reader, _ = await loop.connect_read_pipe(lambda: pipes, stdin)
        await pipes.done.wait()
        reader.close()
        pipes.link.close()
        await pipes.link.wait_closed()
        pipes.output.abort()


class _Pipes(asyncio.Protocol):
    """Joins stdin and stdout to the link. It is the protocol of both pipes, and the link's listener."""

    output: asyncio.WriteTransport

    def __init__(self, server: Remote, max_bytes: int) -> None:
        self.link = opener(server, max_bytes=max_bytes, personal=True)(self)
        self.done = asyncio.Event()
        # The door has applied the limit, but a frame that it rewrote as ASCII may have grown.
        self._splitter = LineSplitter(6 * max_bytes)
        self._finisher: asyncio.Task[None] | None = None

    def data_received(self, data: bytes) -> None:
        for frame in self._splitter.feed(data):
            if isinstance(frame, bytes):
                self.link.send(frame)

    def connection_lost(self, error: Exception | None) -> None:
        if self._finisher is None:
            self._finisher = asyncio.create_task(self._finish())

    def pause_writing(self) -> None:
        self.link.pause(True)

    def resume_writing(self) -> None:
        self.link.pause(False)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        if isinstance(frame, bytes) and not self.output.is_closing():
            self.output.write(frame + b"\n")

    def ended(self, reason: str) -> None:
        self.done.set()

    async def _finish(self) -> None:
        """Waits for the open replies and writes them out. The stdio door decides how long that may take."""
        await self.link.wait_answered()
        while not self.output.is_closing() and self.output.get_write_buffer_size():
            await asyncio.sleep(0.01)
        self.done.set()
