"""Answers git's smart HTTP from a remote that is reached by ssh, so that keys and the ssh agent stay outside.

Both transports carry the same packets. Each request gets a connection of its own, which opens with the
server's advertisement: that is the whole answer to `info/refs`, and is skipped for any other request.
"""

import asyncio
import os
import re
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

import httpcore2

from gatewright.gateway.doors.egress.codings import inflated
from gatewright.gateway.doors.egress.messages import MAX_BODY_LENGTH, Request, header, plain_reply
from gatewright.gateway.doors.egress.sources import SshRemote

GREETING_SECONDS = 60
READ_SECONDS = 900
MAX_ADVERTISEMENT_LENGTH = 64 << 20

_SERVICE = re.compile(rb"[^?]*/(?P<refs>info/refs\?service=)?(?P<name>git-(?:upload|receive)-pack)")
_FLUSH = b"0000"


async def exchange(request: Request, remote: SshRemote, environ: Mapping[str, str]) -> httpcore2.Response:
    service = _SERVICE.fullmatch(request.path)
    if service is None:
        return _failure(404, "Only fetch and push reach a remote over ssh.")
    name = service["name"].decode()
    body = inflated(request.body, header(request.headers, b"content-encoding"), MAX_BODY_LENGTH)
    version = "version=2" if header(request.headers, b"git-protocol") == "version=2" else "version=0"
    connection = _Connection(await _start(remote, name, {**environ, "GIT_PROTOCOL": version}))
    try:
        advertisement = await asyncio.wait_for(connection.advertisement(), GREETING_SECONDS)
    except BaseException as error:
        await connection.aclose()
        if not isinstance(error, EOFError | ValueError | TimeoutError):
            raise
        return _failure(502, "ssh gave no repository. See if `git ls-remote` works outside, with no prompt.")
    if service["refs"]:
        await connection.aclose()
        title = f"# service={name}\n".encode()
        content = b"%04x%b%b%b" % (len(title) + 4, title, _FLUSH, advertisement)
        return _response(f"application/x-{name}-advertisement", content)
    connection.send(body)
    return _response(f"application/x-{name}-result", connection)


async def _start(remote: SshRemote, service: str, environ: Mapping[str, str]) -> asyncio.subprocess.Process:
    port = ["-p", str(remote.port)] if remote.port else []
    path = remote.path.replace("'", "'\\''")
    options = ["-o", "BatchMode=yes", "-o", "SendEnv=GIT_PROTOCOL", *port]
    return await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", f'{remote.command} "$@"', "ssh"),
        *(*options, remote.destination, f"{service} '{path}'"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=environ,
        cwd="/",
        start_new_session=True,
    )


class _Connection:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process = process
        self._input = process.stdin
        self._output = process.stdout

    async def advertisement(self) -> bytes:
        packets = bytearray()
        while len(packets) < MAX_ADVERTISEMENT_LENGTH:
            length = await self._output.readexactly(4)
            packets += length
            if length == _FLUSH:
                return bytes(packets)
            packets += await self._output.readexactly(int(length, 16) - 4)
        raise ValueError

    def send(self, body: bytes) -> None:
        self._input.write(body)
        self._input.close()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while data := await asyncio.wait_for(self._output.read(1 << 16), READ_SECONDS):
            yield data

    async def aclose(self) -> None:
        self._input.close()
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGTERM)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.communicate(), 1)


def _response(content_type: str, content: bytes | _Connection) -> httpcore2.Response:
    return httpcore2.Response(200, headers=[(b"Content-Type", content_type.encode())], content=content)


def _failure(status: int, text: str) -> httpcore2.Response:
    head, body = plain_reply(status, f"Gatewright: {text}")
    return httpcore2.Response(status, headers=list(head.headers), content=body)
