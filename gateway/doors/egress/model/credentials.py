"""Keeps the real value of each credential, and gets a new one when it runs out."""

import asyncio
import subprocess
import time

from gatewright.gateway.doors.egress.model.apis import Credential, Helper, Key
from gatewright.gateway.doors.egress.model.renewal import Token, current_token
from gatewright.gateway.doors.egress.model.stores import LoginError

HELPER_SECONDS = 60


class Credentials:
    def __init__(self) -> None:
        self._tokens: dict[Credential, Token] = {}
        self._lock = asyncio.Lock()

    async def value(self, credential: Credential, rejected: str | None = None) -> str:
        """Looks for a new one if a server has `rejected` the last. Raises `LoginError`."""
        source = credential.source
        if isinstance(source, Key):
            return source.value
        async with self._lock:
            token = self._tokens.get(credential)
            if token is None or token.value == rejected or time.time() >= token.good_until:
                # A thread runs to its end even if the request is cancelled, so no renewed login is lost.
                if isinstance(source, Helper):
                    token = await asyncio.to_thread(_run, source)
                else:
                    token = await asyncio.to_thread(current_token, source, rejected)
                self._tokens[credential] = token
        return token.value


def _run(helper: Helper) -> Token:
    try:
        done = subprocess.run(
            helper.command,
            cwd=helper.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=HELPER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise LoginError("the command that prints the key did not start, or did not finish") from None
    words = done.stdout.decode("latin-1").split()
    if done.returncode or len(words) != 1:
        raise LoginError(f"the command that prints the key did not print one (status {done.returncode})")
    return Token(words[0], time.time() + helper.seconds)
