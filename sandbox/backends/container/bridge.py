"""Listen on a container's loopback from outside it, and pass each connection to the proxy's socket.

A script, run as `bridge.py PID PORT SOCKET`. It joins only the container's network, so the image needs
nothing of ours. It prints a line once it listens, and ends when its input does.
"""

import asyncio
import ctypes
import os
import sys
from contextlib import closing, suppress

_MAX_CONNECTIONS = 256


def _join(pid: str) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    theirs = {kind: os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net")}
    if os.path.samestat(os.fstat(theirs["net"]), os.stat("/proc/self/ns/net")):
        raise OSError("the container is on the host's network")
    for kind, namespace in theirs.items():
        ours = os.path.samestat(os.fstat(namespace), os.stat(f"/proc/self/ns/{kind}"))
        if not ours and libc.setns(namespace, 0):
            raise OSError(os.strerror(ctypes.get_errno()))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    try:
        while chunk := await source.read(1 << 16):
            sink.write(chunk)
            await sink.drain()
        sink.write_eof()
    except OSError:
        sink.close()


async def _serve(port: int, proxy: str) -> None:
    room = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            if room.locked():
                return
            async with room:
                answers, requests = await asyncio.open_unix_connection(proxy)
                with closing(requests):
                    await asyncio.gather(_copy(reader, requests), _copy(answers, writer))

    await asyncio.start_server(carry, "127.0.0.1", port)
    print(flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)


if __name__ == "__main__":
    try:
        _join(sys.argv[1])
        asyncio.run(_serve(int(sys.argv[2]), sys.argv[3]))
    except OSError as error:
        sys.exit(str(error))
