"""Reads which package registries a user has, and their credentials.

Only the user's own settings count. A project's `.npmrc` is for the agent to write, so it lists nothing.
"""

import base64
import configparser
import netrc
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.calls import PORTS
from gatewright.gateway.doors.egress.hosts import Target, canonical
from gatewright.gateway.doors.egress.secrets import placeholder
from gatewright.gateway.doors.egress.sources import Source

USUAL = (
    *("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"),
    *("nodejs.org/dist", "nodejs.org/download"),
    *("pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com"),
    *("crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"),
    *("proxy.golang.org", "sum.golang.org", "storage.googleapis.com/proxy-golang-org-prod"),
    *("repo.maven.apache.org", "repo1.maven.org", "maven.google.com", "dl.google.com/dl/android/maven2"),
    *("plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"),
    *("rubygems.org", "index.rubygems.org", "api.nuget.org", "repo.packagist.org", "packagist.org"),
    *("repo.hex.pm", "builds.hex.pm", "pub.dev", "cdn.cocoapods.org", "hackage.haskell.org"),
    *("cran.r-project.org", "cloud.r-project.org"),
)

_VARIABLES = re.compile(
    r"(?i:npm_config_(?:@.+:)?registry)|YARN_REGISTRY|YARN_NPM_REGISTRY_SERVER|(?:BUN_CONFIG|COREPACK_NPM)_REGISTRY"
    r"|(?:PIP|UV)_(?:EXTRA_)?INDEX_URL|UV_(?:DEFAULT_)?INDEX|PIP_TRUSTED_HOST|UV_INSECURE_HOST|CONDA_CHANNEL_ALIAS"
    r"|GOPROXY|GOSUMDB|GONOSUMDB|GOPRIVATE|CARGO_REGISTRIES_\w+_INDEX|RUSTUP_DIST_SERVER"
)
_PIP_OPTIONS = ("index-url", "extra-index-url", "trusted-host")
_URL = re.compile(r"https?://[^\s,|]+")
_NPM_REGISTRY = re.compile(r"(?:@[^:\s]+:)?registry")
_NPM_VARIABLE = re.compile(r"\$\{(\w+)\??\}")
_INDEX_PAGES = re.compile(r"/\+?simple$")  # a Python index keeps its files beside these


class Registries:
    """`env` and `files` name the user's registries without their credentials. Raises `UsageError`."""

    def __init__(self, home: Path, environ: Mapping[str, str]) -> None:
        self._home = home
        self._environ = environ
        self._config = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
        self.sources: list[Source] = []
        self.files: dict[str, str] = {}
        named = {**self._go_settings(), **self._pip_settings(), **environ}
        self.env = {name: self._add_all(value) for name, value in named.items() if _VARIABLES.fullmatch(name)}
        self._read_npmrc()

    def _add_all(self, text: str) -> str:
        return _URL.sub(lambda url: self._add(url[0]), text)

    def _add(self, url: str, authorization: str = "") -> str:
        """Lists a registry, and returns its URL without the credential."""
        try:
            parts = urlsplit(url)
            target = Target(canonical(parts.hostname or ""), parts.port or PORTS[parts.scheme])
        except ValueError:
            raise UsageError("a package registry in your settings has a URL with no valid host") from None
        if parts.username:
            authorization = basic(unquote(parts.username), unquote(parts.password or ""))
        authorization = authorization or self._netrc_login(target.host)
        path = _INDEX_PAGES.sub("", parts.path.rstrip("/"))
        self.sources.append(Source("registry", parts.scheme, target, path, authorization.encode()))
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def _netrc_login(self, host: str) -> str:
        with suppress(OSError, ValueError, netrc.NetrcParseError):  # pip passes over such a file too
            logins = netrc.netrc(self._environ.get("NETRC") or self._home / ".netrc").hosts
            if host in logins:
                login, _, password = logins[host]
                return basic(login, password)
        return ""

    def _go_settings(self) -> dict[str, str]:
        files = (self._config / "go/env", self._home / "Library/Application Support/go/env")
        return {name: value for file in files for name, value in _assignments(_read(file)).items()}

    def _pip_settings(self) -> dict[str, str]:
        """As variables, which is the form in which they go inside."""
        files = [
            Path("/etc/pip.conf"),
            self._home / ".pip/pip.conf",
            self._home / "Library/Application Support/pip/pip.conf",
            self._config / "pip/pip.conf",
        ]
        named = self._environ.get("PIP_CONFIG_FILE")
        if named == "/dev/null":
            return {}
        if named:
            files.append(Path(named))
        parser = configparser.RawConfigParser()
        for file in files:
            try:
                parser.read_string(_read(file))
            except configparser.Error:  # its message would quote the line
                raise UsageError(f"{file} is not a valid pip configuration file") from None
        return {
            f"PIP_{option.upper().replace('-', '_')}": " ".join(value.split())
            for section in ("global", "install")
            if parser.has_section(section)
            for option, value in parser.items(section)
            if option.replace("_", "-") in _PIP_OPTIONS
        }

    def _read_npmrc(self) -> None:
        variables = {
            name[len("npm_config_") :]: value
            for name, value in self._environ.items()
            if name.lower().startswith("npm_config_")
        }
        named = variables.get("userconfig") or variables.get("USERCONFIG")
        text = _read(Path(named or self._home / ".npmrc"))
        settings = _assignments(_NPM_VARIABLE.sub(lambda name: self._environ.get(name[1], ""), text))
        lines = [
            f"{key}={self._add_all(value)}" for key, value in settings.items() if _NPM_REGISTRY.fullmatch(key)
        ]
        settings |= variables
        plain = {str(source.target) for source in self.sources if source.scheme == "http"}
        for place in dict.fromkeys(key.rpartition(":")[0] for key in settings if key.startswith("//")):
            authorization = _npm_authorization(settings, place)
            if authorization:
                host = place[2:].partition("/")[0]
                self._add(("http:" if plain & {host, f"{host}:80"} else "https:") + place, authorization)
                # Without a token of any kind, npm would not even try to publish.
                lines.append(f"{place}:_authToken={placeholder(place)}")
        if lines:
            self.files[".npmrc"] = "\n".join(lines) + "\n"


def usual() -> list[Source]:
    places = (place.partition("/") for place in USUAL)
    return [Source("registry", "https", Target(host, 443), slash + path) for host, slash, path in places]


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def _npm_authorization(settings: Mapping[str, str], place: str) -> str:
    token, pair, user, password = (
        settings.get(f"{place}:{key}", "") for key in ("_authToken", "_auth", "username", "_password")
    )
    if token:
        return f"Bearer {token}"
    if pair:
        return f"Basic {pair}"
    if not (user and password):
        return ""
    try:
        return basic(user, base64.b64decode(password).decode())
    except ValueError:
        raise UsageError(f"the _password for {place} in your .npmrc is not in base64") from None


def _assignments(text: str) -> dict[str, str]:
    """The `key=value` lines of an INI file that has no sections."""
    found = {}
    for line in text.splitlines():
        key, equals, value = line.strip().partition("=")
        if equals and not key.startswith((";", "#")):
            found[key.strip()] = re.sub(r"\s+[;#].*", "", value).strip().strip("\"'")
    return found


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
