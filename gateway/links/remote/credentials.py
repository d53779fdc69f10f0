"""Decides whether OAuth is in play, so that its slow import is paid for only then."""

import asyncio
import importlib
from typing import TYPE_CHECKING

import httpx2

from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.faults import Fault
from gatewright.gateway.links.remote.login_file import LoginFile

if TYPE_CHECKING:
    from gatewright.gateway.links.remote.oauth import Account

HOW_TO_LOG_IN = "Run `gatewright run --login --url URL` with its URL, as the user that the gateway runs as"


class Credentials:
    """Shared by all the links to one server."""

    def __init__(self, address: Address, *, browser: bool) -> None:
        self._address, self._browser = address, browser
        self._uses_oauth = "authorization" not in address.headers
        self._file = LoginFile(address.url)
        self._account: Account | None = None

    async def token(self) -> str | None:
        if self._uses_oauth and self._file.exists():
            return await (await self._opened()).token()
        return None

    def could_answer(self, response: httpx2.Response) -> bool:
        wants_scope = "insufficient_scope" in response.headers.get("www-authenticate", "")
        return self._uses_oauth and (
            response.status_code == 401 or (response.status_code == 403 and wants_scope)
        )

    async def answer(self, response: httpx2.Response, rejected: str | None, *, may_log_in: bool) -> str:
        """A better token than the one that `response` rejects."""
        if self._file.exists() and (token := await (await self._opened()).replace(rejected, response)):
            return token
        if self._browser and may_log_in:
            return await (await self._opened()).log_in(rejected, response)
        raise Fault(f"wants a login (HTTP {response.status_code}). {HOW_TO_LOG_IN}")

    async def _opened(self) -> "Account":
        if self._account is None:
            oauth = await asyncio.to_thread(importlib.import_module, "gatewright.gateway.links.remote.oauth")
            self._account = self._account or oauth.Account(self._address, self._file)
        return self._account
