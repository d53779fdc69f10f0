"""Checks that a request to a model's API uses an open path, and the user's own credential and no other."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.doors.egress.calls import PORTS
from gatewright.gateway.doors.egress.hosts import Target, canonical
from gatewright.gateway.doors.egress.messages import Request
from gatewright.gateway.doors.egress.model.apis import Credential, Key, ModelApi

_CREDENTIAL_HEADER = re.compile(r"authorization|.*api[-_]?key|.*(auth|access)[-_]token")
_CREDENTIAL_PARAMETER = re.compile(r"\W*(key|.*api[-_]?key|.*token|auth.*)", re.IGNORECASE)
_BEARER = re.compile(r"(?:Bearer +)?", re.IGNORECASE)


class NotAdmittedError(GatewrightError):
    """The message says why, and quotes nothing from the request."""


class Base(NamedTuple):
    scheme: str
    target: Target
    path: str  # with no slash at its end


class Presented(NamedTuple):
    """One of the user's credentials, in a request's header."""

    position: int  # among the headers
    prefix: str
    credential: Credential


def base_of(url: str) -> Base:
    """Raises `UsageError`."""
    try:
        parts = urlsplit(url)
        if parts.username or parts.query:
            raise ValueError
        target = Target(canonical(parts.hostname or ""), parts.port or PORTS[parts.scheme])
        if parts.scheme not in PORTS:
            raise ValueError
    except (ValueError, KeyError):
        raise UsageError(
            "the model's base URL must be like https://host/path, with no password or query in it"
        ) from None
    return Base(parts.scheme, target, parts.path.rstrip("/"))


def admit(request: Request, api: ModelApi) -> list[Presented]:
    """Returns the credentials to swap. Raises `NotAdmittedError`."""
    base = base_of(api.url)
    path, _, query = request.path.decode("latin-1").partition("?")
    if request.scheme != base.scheme:
        raise NotAdmittedError(f"The model's API is reached over {base.scheme} only.")
    route = f"{request.method} {path.removeprefix(base.path)}"
    if not path.startswith(base.path) or not _matches(route, api.routes):
        raise NotAdmittedError("Of the model's API, only the paths that run the model are open.")
    parameters = parse_qsl(query.replace(";", "&"))
    if any(_CREDENTIAL_PARAMETER.fullmatch(name) for name, _ in parameters):
        raise NotAdmittedError("It has a credential in its URL. The model's API takes one only in a header.")
    presented = list(_presented(request, api))
    if api.credentials and not presented and not _matches(route, api.public_routes):
        raise NotAdmittedError("It does not carry the user's credential for the model's API.")
    return presented


def _matches(route: str, patterns: tuple[str, ...]) -> bool:
    return any(re.fullmatch(pattern, route, re.ASCII) for pattern in patterns)


def _presented(request: Request, api: ModelApi) -> Iterator[Presented]:
    """A placeholder in any other header stays as it is, since a server might quote that header back."""
    declared = {credential.header for credential in api.credentials}
    for index, (raw_name, raw_value) in enumerate(request.headers):
        name = raw_name.decode("latin-1").lower()
        value = raw_value.decode("latin-1")
        if not value or not (name in declared or _CREDENTIAL_HEADER.fullmatch(name)):
            continue
        token = _BEARER.sub("", value, count=1)
        own = next((each for each in api.credentials if _is(each, token)), None)
        if own is None:
            raise NotAdmittedError("It carries a credential that is not the user's own for the model's API.")
        yield Presented(index, value.removesuffix(token), own)


def _is(credential: Credential, token: str) -> bool:
    return token == credential.placeholder or credential.source == Key(token)
