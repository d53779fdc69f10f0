"""The secrets that this machine holds in variables and in projects' env files."""

import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from gatewright.detectors import find_secrets, is_sample, is_secret_setting
from gatewright.policies import Action, places, view

MAX_ENV_BYTES = 1 << 18
MAX_ENV_FILES = 32  # for one call
MIN_LENGTH = 4

_ENV_FILE = re.compile(r"(?:.*/)?(?:\.env(?:[._-][^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars|\.flaskenv)")
_ONLY_LOOKS_SO = re.compile(r"[._-](?:example|sample|template|dist|defaults|schema|tpl|ts|js|py|md)(?:\.|$)")
_SETTING = re.compile(
    r"""(?m)^[ \t]*(#[ \t]*)?(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*=[ \t]*"""
    r"""(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'|(\S*+(?: (?!#)\S++)*+))"""
)
# A link that is its own credential
_NAMES_SECRET_LINK = re.compile(r"(?i)dsn|hook|secret|token|rpc")
_KEY_IN_LINK = re.compile(r"(?<=/)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{24,}(?=[@/?]|$)")
_USUAL_NAMES = (".env", ".env.local", ".env.development", ".env.production", ".envrc", ".dev.vars")


class Secret(NamedTuple):
    """A secret and what is known of it. It lives in memory for the length of one call."""

    value: str  # empty if it is known only by its name
    shape: str = ""  # the detector's name for it, such as `github-token`
    variable: str = ""
    place: str = ""  # for a person to read
    is_printed: bool = False  # the command prints it, maybe without its name or cut short


def is_env_file(path: str) -> bool:
    name = os.path.basename(path)
    return bool(_ENV_FILE.fullmatch(name)) and not _ONLY_LOOKS_SO.search(name)


def settings_in(text: str) -> dict[str, str]:
    """Parses an env file.

    A line that is commented out or overridden counts too, since its key may still work. Its name gets a `_`.
    """
    last_first = _SETTING.findall(text)[::-1]
    settings: dict[str, str] = {}
    for _, name, *spellings in sorted(last_first, key=lambda line: bool(line[0])):
        unused_name = name
        while unused_name in settings:
            unused_name += "_"
        settings[unused_name] = "".join(spellings)
    return settings


def secrets_among(settings: Mapping[str, str], place: str) -> Iterator[Secret]:
    for name, value in settings.items():
        for part, shape in _secret_parts(name, value):
            yield Secret(part, shape, name, f"{name.rstrip('_')} in {place}")


class LocalSecrets:
    """Finds, for one call, the secrets of this process's variables and of the env files within its reach."""

    def __init__(self, action: Action) -> None:
        self._action = action

    @functools.cached_property
    def settings(self) -> dict[str, str]:
        """What `$NAME` may stand for, if the command has loaded an env file."""
        settings: dict[str, str] = {}
        for path in reversed(self._files):
            settings.update(_read_settings(path))
        return settings | dict(os.environ)

    @functools.cached_property
    def secrets(self) -> list[Secret]:
        found = list(in_environment())
        for path in self._files:
            found += secrets_among(_read_settings(path), os.path.basename(path))
        if self._action.printed:
            return [secret._replace(is_printed=self._is_printed(secret)) for secret in found]
        return found

    def _is_printed(self, secret: Secret) -> bool:
        for source in self._action.printed:
            if source.kind == "environment" or (source.kind == "file" and is_env_file(source.name)):
                return True
            if source.kind == "variable" and source.name == secret.variable:
                return True
        return False

    @functools.cached_property
    def _files(self) -> list[str]:
        """The env files that the call names or that its project has, if it touches this machine at all."""
        effects = self._action.effects
        if not any(effect.path or effect.command for effect in effects):
            return []
        named = [effect.path for effect in effects if effect.path and is_env_file(effect.path)]
        searched = [effect.path for effect in effects if effect.path and effect.tree][:MAX_ENV_FILES]
        folders = [*places.project_folders(self._action.call.folders), *searched]
        usual = [os.path.join(folder, name) for folder in folders for name in _USUAL_NAMES]
        files = filter(os.path.isfile, dict.fromkeys([*named, *usual]))
        return list(filter(view.is_visible, files))[:MAX_ENV_FILES]


def _read_settings(path: str) -> dict[str, str]:
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        return settings_in(file.read(MAX_ENV_BYTES))
    return {}


@functools.cache
def in_environment() -> Iterable[Secret]:
    return tuple(secrets_among(os.environ, "the environment"))


@functools.lru_cache(maxsize=1024)
def _secret_parts(name: str, value: str) -> list[tuple[str, str]]:
    """Returns the secret parts of a setting, each with its shape.

    Of a URL only a password or a key is one.
    """
    if len(value) < MIN_LENGTH:
        return []
    shaped = []
    for finding in find_secrets(value):
        part = value[finding.start : finding.end]
        if finding.kind == "secret" and not is_sample(part, finding.name):
            shaped.append((part, finding.name))
    if shaped:
        return shaped
    if "://" in value and _NAMES_SECRET_LINK.search(name) and "PUBLIC" not in name:
        return [(key, "") for key in _KEY_IN_LINK.findall(value)]
    if is_secret_setting(name, value):
        return [(value, "")]
    return []
