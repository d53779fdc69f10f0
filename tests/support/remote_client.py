"""The client's end of a remote link, played by a test."""

import asyncio
import json
from contextlib import asynccontextmanager

from gatewright.gateway.links.remote import remote
from gatewright.gateway.links.servers import Remote
from support import rpc
from support.remote_servers import HELLO
from support.wire import PATIENCE


class End:
    def __init__(self):
        self.frames, self.about, self.link = asyncio.Queue(), [], None

    def receive(self, frame, about=None):
        assert b"\n" not in frame
        self.about.append(about)
        self.frames.put_nowait(json.loads(frame))

    def send(self, *messages):
        for message in messages:
            self.link.send(rpc.frame(message))

    async def next(self):
        return await asyncio.wait_for(self.frames.get(), PATIENCE)

    async def ask(self, message):
        self.send(message)
        return await self.next()

    async def failure(self, message):
        reply = await self.ask(message)
        assert reply["id"] == message["id"]
        return reply["error"]["message"]

    async def shake_hands(self):
        self.send(rpc.request(0, "initialize", **HELLO), rpc.notification("notifications/initialized"))
        assert "result" in await self.next()


@asynccontextmanager
async def linked(url, max_bytes=1 << 20, **options):
    end = End()
    end.link = remote(Remote(url, **options), max_bytes=max_bytes)(end)
    try:
        yield end
    finally:
        end.link.close()
        await end.link.wait_closed()
