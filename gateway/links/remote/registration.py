"""How Gatewright identifies itself to a server's authorization server.

In the order of MCP 2026-07-28: as a client that the user has registered there, else by a Client ID Metadata
Document if the server takes those, else by dynamic registration.
"""

import msgspec
from msgspec import Struct

from gatewright.gateway.links.remote.login_file import LoginFile, LoginFileError

_KEY = "gatewright/registration"  # among the SDK's entries in the login file


class Registration(Struct, frozen=True, omit_defaults=True):
    """With nothing set, Gatewright registers dynamically."""

    client_id: str | None = None
    client_secret: str | None = None
    issuer: str | None = None  # the only authorization server that is given the id and the secret
    redirect_uri: str | None = None
    metadata_url: str | None = None


def load(file: LoginFile) -> Registration:
    try:
        return msgspec.json.decode(file.get(_KEY) or "{}", type=Registration)
    except msgspec.DecodeError:
        raise LoginFileError(f"{file.path} is damaged. Delete it, and log in again") from None


def save(file: LoginFile, registration: Registration) -> None:
    if not file.compare_and_set(_KEY, file.get(_KEY), msgspec.json.encode(registration).decode(), None):
        raise LoginFileError(f"{file.path} was changed by another login. Log in again")
