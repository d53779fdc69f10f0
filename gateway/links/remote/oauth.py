"""OAuth through the `mcp` SDK, which does discovery, registration, PKCE, the callback and refreshing."""

import asyncio
import logging
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)
from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway.links.remote import registration
from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.login_file import LoginFile, LoginFileError
from gatewright.gateway.links.remote.registration import Registration

LOGIN_RETRY_SECONDS = 30.0
"""After a login fails, a client's retries get the same answer for this long, and not one tab each."""

logging.getLogger("mcp.client.oauth").setLevel(logging.CRITICAL)  # its warnings quote servers and URLs


class Account:
    """This user's login at one server."""

    def __init__(self, address: Address, file: LoginFile) -> None:
        self._address = address
        self._file = file
        self._registration = Registration()
        self._auth = self._auth_for(self._registration)
        self._login: asyncio.Task[str] | None = None
        self._retry_after = 0.0

    async def token(self) -> str | None:
        """The stored token, refreshed if it is due."""
        return await self._token(None, None)

    async def replace(self, rejected: str | None, response: httpx2.Response) -> str | None:
        """Returns another token, if one can be had without a person."""
        return await self._token(rejected, Challenge.from_response(response, self._address.url))

    async def log_in(self, rejected: str | None, response: httpx2.Response | None) -> str:
        """Logs in through the browser. Concurrent callers share one login."""
        if self._login is None or (self._login.done() and time.monotonic() >= self._retry_after):
            challenge = Challenge.from_response(response, self._address.url) if response else None
            self._login = asyncio.create_task(self._log_in(rejected, challenge))
            self._login.add_done_callback(self._note_failure)
        return await asyncio.shield(self._login)  # a client gives up on a request sooner than a person does

    async def log_in_as(self, client: Registration) -> None:
        """Logs in, and keeps `client` for later logins and refreshes. If it fails, the old one stays."""
        with _as_remote_error("wants a login, which failed"):
            if client.client_id and not client.issuer:
                client = replace(client, issuer=await self._issuer_for(client))
            try:
                auth = self._auth_for(client)
            except ValueError as error:
                raise UsageError(f"this client cannot be used: {_in_flags(error)}") from None
            async with self._file.turn_to_log_in():
                await authorize_in_browser(auth, open_url=self._open_browser)
                registration.save(self._file, client)

    async def _issuer_for(self, client: Registration) -> str:
        """A server could name an issuer of its own to collect the secret, so for that a person must say."""
        discovery = await self._auth.discover()
        issuer = discovery.authorization_server.issuer
        if client.client_secret:
            raise Fault(
                f"logs in at {issuer}. If the secret is from there, add --issuer {shlex.quote(issuer)}"
            )
        return issuer

    def _current_auth(self) -> UserAuth:
        """`run --login` may have registered a client since this process started."""
        stored = registration.load(self._file)
        if stored != self._registration:
            self._auth = self._auth_for(stored)
            self._registration = stored
        return self._auth

    def _auth_for(self, client: Registration) -> UserAuth:
        registered = None
        if client.client_id and client.issuer:
            registered = RegisteredClient(
                issuer=client.issuer, client_id=client.client_id, client_secret=client.client_secret
            )
        if client.client_secret:
            self._address.hide(client.client_secret)
        settings = ServerSettings(
            client=registered,
            redirect_uri=client.redirect_uri,
            # A client of one issuer cannot be mixed up with another's, so any redirect URI is safe for it.
            allow_fixed_redirect_uri=registered is not None,
        )
        app = OAuthApp(
            "Gatewright",
            store=_Store(self._file),
            client_metadata_url=client.metadata_url,
            server_settings={self._address.url: settings},
        )
        return app.auth(self._address.url, user_id="local")

    def _note_failure(self, login: "asyncio.Task[str]") -> None:
        if not login.cancelled() and login.exception():
            self._retry_after = time.monotonic() + LOGIN_RETRY_SECONDS

    async def _token(self, rejected: str | None, challenge: Challenge | None) -> str | None:
        with _as_remote_error("has a login that cannot be used"), suppress(AuthorizationRequiredError):
            token = await self._current_auth().get_access_token(rejected_token=rejected, challenge=challenge)
            self._address.hide_token(token)
            return token
        return None

    async def _log_in(self, rejected: str | None, challenge: Challenge | None) -> str:
        with _as_remote_error("wants a login, which failed"):
            async with self._file.turn_to_log_in():
                # Another process may have had its turn first.
                if challenge and (token := await self._token(rejected, challenge)):
                    return token
                auth = self._current_auth()
                await authorize_in_browser(auth, challenge, open_url=self._open_browser)
                token = await auth.get_access_token()
                self._address.hide_token(token)
                return token

    async def _open_browser(self, url: str) -> None:
        """Opens the login page.

        `url` is on loopback, and redirects to the real one, which may repeat a key in the server's URL.
        """
        print(f"gatewright: to log in to {self._address.shown}, open {url}", file=sys.stderr, flush=True)
        # Orphaned, because the gateway ends all of its descendants, and this may become the user's browser.
        command = ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-I", "-m", "webbrowser", "-t", url]
        nowhere = subprocess.DEVNULL
        await asyncio.to_thread(
            subprocess.run, command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )


class _Store:
    """The SDK's token store, kept in a `LoginFile`."""

    def __init__(self, file: LoginFile) -> None:
        self._file = file

    async def get(self, key: StoreKey, /) -> str | None:
        try:
            return self._file.get(str(key))
        except LoginFileError as error:
            raise OAuthError(str(error)) from None  # the SDK keeps the text of no other kind

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        try:
            return await asyncio.to_thread(self._file.compare_and_set, str(key), expected, value, ttl)
        except LoginFileError as error:
            raise OAuthError(str(error)) from None


@contextmanager
def _as_remote_error(problem: str) -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise Fault(
            f"{problem}: it registers no new clients. Register one at {error.issuer}, then run "
            "`gatewright run --login --url URL --client-id ID --redirect-uri URI`. "
            "Or give a token in an Authorization header"
        ) from None
    except (OAuthError, LoginFileError, OSError) as error:
        raise Fault(f"{problem}: {error}") from None


def _in_flags(error: ValueError) -> str:
    """The SDK's complaint, with our flags in place of its parameters."""
    return (
        str(error)
        .replace("client_metadata_url", "--client-metadata-url")
        .replace("redirect_uri", "--redirect-uri")
    )
