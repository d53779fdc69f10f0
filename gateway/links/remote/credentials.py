"""Supplies a server's OAuth token. The OAuth library is slow to import, so it is loaded only when needed."""

import asyncio
import importlib
from typing import TYPE_CHECKING

import httpx2

from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.login_file import LoginFile

if TYPE_CHECKING:
    from gatewright.gateway.links.remote.oauth import Account

HOW_TO_LOG_IN = "Run `gatewright run --login --url URL` with its URL, as the user that the gateway runs as"
HOW_TO_SHARE = (
    'For all callers to act as one account, add "shareLogin": true to its entry, '
    "and run `gatewright run --login --url URL`"
)


class Credentials:
    """Shared by all the links to one server."""

    def __init__(self, address: Address, *, browser: bool, uses_login: bool) -> None:
        self._address = address
        self._browser = browser
        self._uses_login = uses_login
        self._uses_oauth = "authorization" not in address.headers
        self._file = LoginFile(address.url)
        self._account: Account | None = None

    async def token(self) -> str | None:
        if self._uses_oauth and self._uses_login and self._file.exists():
            account = await self._load_account()
            return await account.token()
        return None

    def could_answer(self, response: httpx2.Response) -> bool:
        """Whether another token could get past `response`."""
        if not self._uses_oauth:
            return False
        wants_scope = "insufficient_scope" in response.headers.get("www-authenticate", "")
        return response.status_code == 401 or (response.status_code == 403 and wants_scope)

    async def answer(self, response: httpx2.Response, rejected: str | None, *, may_log_in: bool) -> str:
        """Returns a token to replace the `rejected` one, by a refresh or a login. Raises `Fault`."""
        if not self._uses_login:
            raise Fault(f"wants a login (HTTP {response.status_code}), and none is shared. {HOW_TO_SHARE}")
        if self._file.exists():
            account = await self._load_account()
            token = await account.replace(rejected, response)
            if token:
                return token
        if self._browser and may_log_in:
            account = await self._load_account()
            return await account.log_in(rejected, response)
        raise Fault(f"wants a login (HTTP {response.status_code}). {HOW_TO_LOG_IN}")

    async def _load_account(self) -> "Account":
        if self._account is None:
            oauth = await asyncio.to_thread(importlib.import_module, "gatewright.gateway.links.remote.oauth")
            self._account = self._account or oauth.Account(self._address, self._file)
        return self._account
