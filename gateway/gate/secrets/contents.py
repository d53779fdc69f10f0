"""Finds the secrets in what a command would read or send: variables, files, folders, archives and commits."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from gatewright.detectors import find_secrets, has_own_shape, is_sample, is_secret_name
from gatewright.errors import GatewrightError
from gatewright.gateway.gate.secrets.local import (
    LocalSecrets,
    Secret,
    is_env_file,
    secrets_among,
    settings_in,
)
from gatewright.policies import CACHES, DataSource, NoAnswerError, Repository, places, view

SECONDS = 3.0  # for one call
MIN_SOUGHT_LENGTH = 8  # a shorter value would turn up by chance
MAX_HOST_LENGTH = 80  # that is read after a password, to see whose it is
UNRECOGNISED = "env-file"  # the shape of what an env file may hold besides the secrets that were found

_THE_CALL = "the call"
_CREDENTIAL_FILE = re.compile(r"(?:.*/)?(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.git-credentials|\.pgpass)")
_FILE_IN_PATCH = re.compile(r"(?m)^\+\+\+ (.*)")
_ADDED_LINE = re.compile(r"(?m)^[+ ](.*)")  # the patch has no context: an indented line is a commit's message


class TooLargeError(GatewrightError):
    """Not all of it could be looked at in time."""


class Contents:
    """Searches what one call reads or sends, until its time is up. Its methods raise `TooLargeError`."""

    def __init__(self, local: LocalSecrets) -> None:
        self._local = local
        self._deadline = time.monotonic() + SECONDS

    def secrets_in(self, source: DataSource) -> Iterator[Secret]:
        match source.kind:
            case "text":
                yield from self.in_text(source.name, _THE_CALL)
            case "variable":
                yield from self._in_variable(source.name)
            case "environment":
                yield Secret("", place="the whole environment")
            case "credential" | "raw credential":
                yield Secret("", variable=source.name, place=f"what `{source.name}` prints")
            case _:
                for name, text in self._texts(source):
                    yield from self._in_file(name, text, is_committed=source.kind != "file")

    def in_text(self, text: str, place: str, *, counts_guesses: bool = False) -> Iterator[Secret]:
        """Finds the secrets that this machine holds, and those whose shape leaves no doubt.

        A guess is one that only its name gives away.
        """
        for secret in self._local.secrets:
            if len(secret.value) < MIN_SOUGHT_LENGTH or secret.value not in text:
                continue
            if place == _THE_CALL:
                yield secret
            else:
                yield secret._replace(place=f"{secret.variable} in {place}")
        for finding in find_secrets(text):
            if finding.kind != "secret" or not (counts_guesses or has_own_shape(finding.name)):
                continue
            value = text[finding.start : finding.end]
            if not is_sample(value, finding.name, text[finding.end : finding.end + MAX_HOST_LENGTH]):
                yield Secret(value, finding.name, place=f"a {finding.name} in {place}")

    def _in_variable(self, name: str) -> Iterable[Secret]:
        """The shell may have a variable that this process lacks. Then its name must tell."""
        if name in self._local.settings:
            return [secret for secret in self._local.secrets if secret.variable == name]
        return [Secret("", variable=name, place=f"${name}")] if is_secret_name(name) else []

    def _in_file(self, name: str, text: str, *, is_committed: bool) -> Iterator[Secret]:
        if is_env_file(name):
            yield from secrets_among(settings_in(text), name)
            if not is_committed or os.path.basename(name) == ".env":
                yield Secret("", UNRECOGNISED, place=f"the env file {name}")
        elif _CREDENTIAL_FILE.fullmatch(name) and text:
            yield Secret("", place=f"the credential file {name}")
        else:
            has_fixtures = is_committed or places.holds_samples(name)
            yield from self.in_text(text, name, counts_guesses=not has_fixtures)

    def _texts(self, source: DataSource) -> Iterator[tuple[str, str]]:
        """Each file's name, and as much of its text as would leave."""
        try:
            if source.kind == "commits":
                yield from _added(Repository(source.name).unpushed_patch(source.words))
            elif source.kind == "changes":
                yield from self._read(_changed(source))
            else:
                yield from self._read(self._files_at(source.name, source.words))
        except NoAnswerError as error:
            raise TooLargeError(str(error)) from None

    def _files_at(self, top: str, excluded: Sequence[str]) -> Iterator[str]:
        if not os.path.isdir(top) or not view.is_visible(top):
            if not _is_excluded(os.path.basename(top), excluded):
                yield top
            return
        ignored = _ignored(top) if ".gitignore" in excluded else set()

        def is_sent(folder: str, name: str) -> bool:
            path = os.path.join(folder, name)
            return path not in ignored and not _is_excluded(os.path.relpath(path, top), excluded)

        for folder, folders, files in os.walk(top):
            self._check_time()
            folders[:] = [name for name in folders if is_sent(folder, name) and not _is_bulk(folder, name)]
            yield from (os.path.join(folder, name) for name in files if is_sent(folder, name))

    def _read(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        from gatewright.gateway.gate.secrets import archives  # most gateways never upload a file

        for path in paths:
            if is_env_file(path) and not os.path.lexists(path):
                yield path, ""  # a server may see files that this process does not
            if not os.path.isfile(path) or not view.is_visible(path):
                continue
            try:
                for name, data in archives.members(path):
                    self._check_time()
                    yield name, data.decode("utf-8-sig", "replace")
            except archives.FAULTS:
                raise TooLargeError(f"{path} cannot be read") from None

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TooLargeError(f"it takes over {SECONDS:g} seconds to read")


def _is_bulk(folder: str, name: str) -> bool:
    """Whether a subfolder is a cache or git's objects, which would take all the time there is."""
    return name in CACHES or (name == "objects" and folder.endswith(".git"))


def _is_excluded(relative: str, patterns: Sequence[str]) -> bool:
    names = (relative, os.path.basename(relative))
    bare = [pattern.removeprefix("./").strip("/") for pattern in patterns if pattern != ".gitignore"]
    return any(fnmatchcase(name, pattern) for name in names for pattern in bare)


def _ignored(folder: str) -> set[str]:
    top = places.repository_of(folder)
    changes = Repository(top).changes if top else []
    return {change.path for change in changes if change.state == "ignored"}


def _changed(source: DataSource) -> list[str]:
    """Returns the files that git would stage or commit."""
    path = os.path.realpath(source.name)
    top = places.repository_of(path)
    states = source.words or ("staged", "modified", "untracked")
    changes = Repository(top).changes if top else []
    return [each.path for each in changes if each.state in states and places.is_within(each.path, [path])]


def _added(patch: str) -> Iterator[tuple[str, str]]:
    """Yields each file's name, and the lines that the patch adds to it."""
    _, *parts = _FILE_IN_PATCH.split(patch)
    for name, hunks in zip(parts[::2], parts[1::2], strict=True):
        yield name.strip('"\t'), "\n".join(_ADDED_LINE.findall(hunks))
