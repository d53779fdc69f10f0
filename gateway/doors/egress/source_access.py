"""Sends a request to a registry or a remote with the user's credential, which the program never has."""

import asyncio
import base64
import os
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import httpcore2
from msgspec.structs import replace

from gatewright.gateway.doors.egress import ssh_bridge
from gatewright.gateway.doors.egress.calls import authority_of
from gatewright.gateway.doors.egress.messages import Request, without
from gatewright.gateway.doors.egress.registries import basic
from gatewright.gateway.doors.egress.remotes import outside_environment
from gatewright.gateway.doors.egress.secrets import Secret
from gatewright.gateway.doors.egress.sources import ProjectNetwork, Source

HELPER_SECONDS = 30
MIN_SECRET_LENGTH = 8  # a shorter one would turn up in packages by chance

Send = Callable[[Request], Awaitable[httpcore2.Response]]


class SourceAccess:
    def __init__(self, project: ProjectNetwork) -> None:
        self._project = project
        self._environ = outside_environment(Path(project.folder), os.environ)
        self._from_git: dict[Source, bytes] = {}
        self._helper_turn = asyncio.Lock()

    async def send(self, request: Request, source: Source, send: Send) -> httpcore2.Response:
        """Like git, it turns to the credential helper only once a remote has asked who is there."""
        if source.ssh:
            return await ssh_bridge.exchange(request, source.ssh, self._environ)
        tried = self._authorization(source)
        response = await send(_authorized(request, tried))
        if response.status != 401 or source.kind != "git":
            return response
        await response.aclose()
        async with self._helper_turn:
            self._from_git[source] = await asyncio.to_thread(self._ask_git, source)
        return await send(_authorized(request, self._from_git[source]))

    def secrets(self, source: Source) -> list[Secret]:
        """What must be taken out of the source's replies."""
        scheme, _, credential = self._authorization(source).partition(b" ")
        values = [credential]
        if scheme == b"Basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(credential).partition(b":")
                values.append(password or user)
        return [Secret(str(source.target), value, ()) for value in values if len(value) >= MIN_SECRET_LENGTH]

    def _authorization(self, source: Source) -> bytes:
        return self._from_git.get(source, source.authorization)

    def _ask_git(self, source: Source) -> bytes:
        """Outside the repository, which the agent can point at settings that name a helper of its own."""
        url = f"{source.scheme}://{authority_of(source.scheme, source.target)}{source.path}"
        try:
            done = subprocess.run(
                ["git", "credential", "fill"],
                input=f"url={url}\n\n".encode(),
                env=self._environ | _as_variables(self._project.credential_settings),
                cwd="/",  # so that a helper's relative path cannot lead to a file that the agent wrote
                capture_output=True,
                timeout=HELPER_SECONDS,
                check=True,
            )
        except subprocess.SubprocessError:
            return b""
        lines = (line.partition("=") for line in done.stdout.decode(errors="replace").splitlines())
        fields = {key: value for key, _, value in lines}
        return basic(fields.get("username", ""), fields.get("password", "")).encode()


def _as_variables(settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    listed = [("credential.helper", ""), *settings]  # which drops the helpers that git has read already
    variables = {"GIT_CONFIG_COUNT": str(len(listed))}
    for number, (key, value) in enumerate(listed):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _authorized(request: Request, authorization: bytes) -> Request:
    if not authorization:
        return request
    headers = without(request.headers, [b"authorization"])
    return replace(request, headers=[*headers, (b"Authorization", authorization)])
