"""What the door needs in order to reach a client's model, and what the client gets in its place."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.model.admission import base_of
from gatewright.gateway.doors.egress.model.apis import INFERENCE, Credential, Key, Login, ModelApi
from gatewright.gateway.doors.egress.secrets import MIN_KEY_LENGTH

NEVER = 4_102_444_800_000  # the year 2100 in milliseconds. A client inside must not try to renew its login.
NO_REFRESH_TOKEN = "gatewright-renews-this-login-outside"

_SECRET_WORDS = ("auth", "key", "token", "secret", "password")


class Invocation(NamedTuple):
    """How the user would have run the client."""

    environ: Mapping[str, str]
    home: Path
    project: Path
    arguments: Sequence[str]

    def folder(self, variable: str, default: str) -> Path:
        return Path(self.environ.get(variable) or self.home / default)

    def values_of(self, *flags: str) -> list[str]:
        """What the arguments give to an option, in order."""
        words = list(self.arguments)
        values = []
        for word, following in zip(words, [*words[1:], ""], strict=False):
            flag, equals, value = word.partition("=")
            if flag in flags:
                values.append(value if equals else following)
        return values


class ModelAccess:
    def __init__(self) -> None:
        self.apis: tuple[ModelApi, ...] = ()  # for the door alone
        self.env: dict[str, str] = {}  # to set inside
        self.arguments: tuple[str, ...] = ()  # to put before the user's own
        self.files: dict[Path, bytes] = {}  # to show inside, in place of the user's
        self.hidden: tuple[Path, ...] = ()  # the real logins
        self._masks: dict[bytes, bytes] = {}

    def mask(self, settings: bytes) -> bytes:
        """Replaces each key in a settings file with its placeholder."""
        for real in sorted(self._masks, key=len, reverse=True):
            settings = settings.replace(real, self._masks[real])
        return settings

    # For the clients' modules

    def add_api(
        self,
        url: str,
        credentials: Iterable[Credential] = (),
        routes: tuple[str, ...] = INFERENCE,
        public_routes: tuple[str, ...] = (),
    ) -> None:
        """Providers that share a URL share one API."""
        base = base_of(url)
        earlier = next((api for api in self.apis if base_of(api.url) == base), ModelApi(url, routes=()))
        joined = ModelApi(
            url,
            (*earlier.credentials, *credentials),
            (*earlier.routes, *routes, *public_routes),
            (*earlier.public_routes, *public_routes),
        )
        self.apis = (*(api for api in self.apis if api is not earlier), joined)

    def hold(self, name: str, value: str, header: str = "") -> Credential:
        """Keeps a key outside."""
        value = value.strip()
        if not (value.isascii() and value.isprintable()):
            raise UsageError(f"the key in {name} has a character that a header cannot carry")
        credential = Credential(name, Key(value), header.lower())
        self.hide_text(value, credential.placeholder)
        return credential

    def hold_variables(self, variables: Mapping[str, str], *names: str) -> list[Credential]:
        """Keeps outside those that are set, and sets their placeholders."""
        credentials = [self.hold(name, variables[name]) for name in names if variables.get(name)]
        self.env |= {credential.name: credential.placeholder for credential in credentials}
        return credentials

    def hold_headers(self, owner: str, headers: Mapping[str, Any]) -> list[Credential]:
        """Keeps outside those of the user's extra headers that are credentials."""
        return [
            self.hold(f"{owner} {name}", str(value).strip().removeprefix("Bearer "), name)
            for name, value in headers.items()
            if is_secret_header(name) and value
        ]

    def hold_header_list(self, variables: Mapping[str, str], name: str, separator: str) -> list[Credential]:
        """The same, for a variable that lists them as `Name: value`."""
        text = variables.get(name)
        if not text:
            return []
        pairs = (line.partition(":") for line in text.split(separator))
        credentials = self.hold_headers(name, {key.strip(): value for key, _, value in pairs})
        self.env[name] = self.mask(text.encode()).decode()
        return credentials

    def hold_login(self, login: Login) -> Credential:
        """Keeps a subscription's tokens outside, and closes the URL that hands out new ones."""
        self.add_api(login.token_url, routes=())
        return Credential(f"{login.client} login", login)

    def hide_text(self, real: str, fake: str) -> None:
        if len(real) >= MIN_KEY_LENGTH:
            self._masks.setdefault(real.encode(), fake.encode())

    def pass_on(self, variables: Mapping[str, str], *names: str) -> None:
        self.env |= {name: variables[name] for name in names if variables.get(name)}

    def stand_in(self, path: Path, document: Mapping[str, Any]) -> None:
        self.files[path] = json.dumps(document).encode()


def is_secret_header(name: str) -> bool:
    return any(word in name.lower() for word in _SECRET_WORDS)


def unsupported(provider: str, instead: str) -> UsageError:
    return UsageError(
        f"{provider} cannot be used in the sandbox, because its credential could not be kept outside. "
        f"Use {instead}."
    )
