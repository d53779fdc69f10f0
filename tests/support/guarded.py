"""A real HTTP server with the access checks and `/v1`, and one more route that says what reached it."""

import argparse
import asyncio
import socket
import threading
from contextlib import contextmanager

import httpx2
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from gatewright.gateway.doors.http import api
from gatewright.gateway.doors.http.access import CALLER, Access, add_options
from gatewright.gateway.doors.http.scans import Scans
from gatewright.gateway.gate.checks import Checks
from gatewright.gateway.gate.gates import Gates


def options(*flags):
    parser = argparse.ArgumentParser()
    add_options(parser)
    return parser.parse_args(map(str, flags))


def token(user, *words):
    done = user.cli("tokens", "create", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@contextmanager
def guarded(*flags, policy=None, verify=False):
    """Yields a client. GATEWRIGHT_HOME must be a scratch folder already."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        access = Access(options(*flags), *listener.getsockname())
        config = uvicorn.Config(None, log_config=None, lifespan="off", **access.uvicorn_options)
        server = uvicorn.Server(config)

        def serve():
            with Gates(policy and str(policy)) as gates:
                routes = [Route("/stream", _stream), Route("/{any:path}", _echo, methods=["GET", "POST"])]
                config.app = access.wrap(
                    Starlette(routes=[*api.routes(Checks(gates), Scans(), ["notes"]), *routes])
                )
                asyncio.run(server.serve([listener]))

        url = f"{'https' if access.uvicorn_options else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=serve)).start()
        try:
            with httpx2.Client(base_url=url, trust_env=False, timeout=30, verify=verify) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


async def _echo(request):
    caller = request.scope.get(CALLER)
    about = {"principal": caller.principal, "claims": sorted(caller.claims)} if caller else {}
    return JSONResponse({**about, "headers": list(request.headers)})


async def _stream(_):
    async def events():
        for _ in range(400):
            yield b"event\n"
            await asyncio.sleep(0.05)
        yield b"last\n"

    return StreamingResponse(events())
