"""Renews a subscription's login, and writes it back as its client would. Raises `LoginError`."""

import datetime
import fcntl
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import Login
from gatewright.gateway.doors.egress.model.stores import LoginError
from gatewright.gateway.system import diagnostics, settings

MARGIN = 60  # seconds before its end at which a token is renewed. A client outside does so earlier.
TIMEOUT = 10

_CLAUDE_CLIENT = "9d1c250a-e61b-44d9-88ed-5944d1962f5e"
_OPENAI_CLIENT = "app_EMoamEEZ73f0CkXaXp7hrann"
_GEMINI_CLIENT = re.compile(rb'\bOAUTH_CLIENT_(ID|SECRET) =\s*["\']([\w.-]+)["\']')


class Layout(NamedTuple):
    """The names of the tokens' members in a client's store."""

    section: str | None
    access: str
    refresh: str
    expiry: str | None  # in milliseconds. Without one, the access token is a JWT that says.


LAYOUTS = {
    "claude": Layout("claudeAiOauth", "accessToken", "refreshToken", "expiresAt"),
    "codex": Layout("tokens", "access_token", "refresh_token", None),
    "gemini": Layout(None, "access_token", "refresh_token", "expiry_date"),
    "opencode": Layout("openai", "access", "refresh", "expires"),
}


class Token(NamedTuple):
    value: str
    good_until: float


def current_token(login: Login, rejected: str | None = None) -> Token:
    """The stored access token, renewed first if it has expired or is the one that a server `rejected`."""
    # A refresh token works once, so doors take turns, and each first looks at what the last one left.
    with (settings.make_home() / "login.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        document = stores.read(login.store)
        token = _token(login, document)
        if token.value != rejected and time.time() < token.good_until:
            return token
        stores.require_writable(login.store)
        try:
            answer = _ask(login, _section(login, document))
        except LoginError:
            latest = _token(login, stores.read(login.store))
            if latest.value == token.value:
                raise
            return latest  # a client outside renewed it meanwhile
        return _save(login, document, answer)


def _section(login: Login, document: dict[str, Any]) -> dict[str, Any]:
    layout = LAYOUTS[login.client]
    section = document.get(layout.section) if layout.section else document
    if not isinstance(section, dict) or not isinstance(section.get(layout.access), str):
        raise LoginError(f"{login.client} is no longer logged in. Log in outside the sandbox.")
    return section


def _token(login: Login, document: dict[str, Any]) -> Token:
    import jwt  # a door with no login to renew starts without it

    layout = LAYOUTS[login.client]
    section = _section(login, document)
    value = section[layout.access]
    end = float("inf")
    with suppress(KeyError, TypeError, jwt.InvalidTokenError):
        if layout.expiry:
            end = section[layout.expiry] / 1000
        else:
            end = float(jwt.decode(value, options={"verify_signature": False})["exp"])
    return Token(value, end - MARGIN)


def _ask(login: Login, section: dict[str, Any]) -> dict[str, Any]:
    import httpx2

    refresh_token = section.get(LAYOUTS[login.client].refresh)
    grant = {"grant_type": "refresh_token", "refresh_token": refresh_token, **_client(login, section)}
    try:
        if login.client in ("claude", "codex"):
            response = httpx2.post(login.token_url, json=grant, timeout=TIMEOUT)
        else:
            response = httpx2.post(login.token_url, data=grant, timeout=TIMEOUT)
    except httpx2.HTTPError:
        raise LoginError(f"the login has expired, and {login.token_url} did not answer") from None
    with suppress(ValueError, KeyError, TypeError):
        answer: dict[str, Any] = response.json()
        if response.is_success and isinstance(answer["access_token"], str):
            return answer
    raise LoginError(
        f"the login has expired, and was not renewed (status {response.status_code}). "
        f"Run {login.client} outside the sandbox, and log in."
    )


def _client(login: Login, section: dict[str, Any]) -> dict[str, str]:
    """Names the OAuth client that the tokens were issued to."""
    if login.client == "gemini":
        return _gemini_client(Path(login.program))
    if login.client != "claude":
        return {"client_id": _OPENAI_CLIENT}
    fields = {"client_id": section.get("clientId") or _CLAUDE_CLIENT}
    if section.get("scopes"):
        fields["scope"] = " ".join(section["scopes"])
    return fields


def _gemini_client(program: Path) -> dict[str, str]:
    for script in sorted(program.resolve().parent.glob("*.js")):
        found = dict(_GEMINI_CLIENT.findall(script.read_bytes()))
        if len(found) == 2:
            return {"client_id": found[b"ID"].decode(), "client_secret": found[b"SECRET"].decode()}
    raise LoginError("the login has expired. Run gemini outside the sandbox once, which renews it.")


def _save(login: Login, document: dict[str, Any], answer: dict[str, Any]) -> Token:
    layout = LAYOUTS[login.client]
    with suppress(LoginError):  # the store holds other things, which may have changed meanwhile
        latest = stores.read(login.store)
        _section(login, latest)
        document = latest
    section = _section(login, document)
    section[layout.access] = answer["access_token"]
    if answer.get("refresh_token"):
        section[layout.refresh] = answer["refresh_token"]
    if answer.get("id_token") and "id_token" in section:
        section["id_token"] = answer["id_token"]
    if layout.expiry:
        section[layout.expiry] = int((time.time() + float(answer.get("expires_in") or 3600)) * 1000)
    else:
        document["last_refresh"] = datetime.datetime.now(datetime.UTC).isoformat()
    try:
        stores.write(login.store, document)
    except LoginError as error:
        diagnostics.warn("a renewed login was not saved, so you may have to log in again", cause=error)
    return _token(login, document)
