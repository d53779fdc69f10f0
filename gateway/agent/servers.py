"""Decides where each MCP server in a client's settings runs, and which door stands before it.

A local server runs inside the sandbox. One that the user's own settings wrap as remote, or with a sandbox of
its own, stays outside with its credentials. The hook judges the calls to a server that is not wrapped.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from gatewright.gateway.agent.gate_socket import PYTHON, Door
from gatewright.gateway.install.clients import dialects, entries
from gatewright.gateway.install.clients.discovery import SettingsFile, Use
from gatewright.gateway.install.clients.document import Table, read_table, with_value
from gatewright.gateway.install.clients.errors import EntryError, FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.install.clients.listing import servers_in
from gatewright.gateway.install.clients.servers import expand
from gatewright.gateway.install.clients.wrapper import Wrapper, read_wrapper, variable_in
from gatewright.gateway.system import confined, identity

_LAUNCH_KEYS = ("command", "args", "env", "env_vars")


class Servers:
    """Gathers the servers of one run. `program` is `gatewright` in the sandbox."""

    def __init__(self, client: str, program: Path, session: str, policy: str | None) -> None:
        self.doors: dict[str, Door] = {}  # each `env` is added to the gate's
        self.commands: list[tuple[str, ...]] = []  # the user's own, whose programs the sandbox must show
        self.controls: list[Path] = []  # their policies and profiles
        self._key = client
        self._client = CLIENTS[client]
        self._program = str(program)
        self._session = session
        self._policy = policy

    def of_user(self, path: Path, settings: Table) -> Table:
        """Returns the settings as the sandbox gets them. Raises `FileError`."""
        for keys, _, entry in servers_in(SettingsFile(path, (Use(self._key, "servers"),)), settings):
            if isinstance(entry, dict) and not entries.is_disabled(entry):
                with suppress(EntryError):  # the client will say what is wrong with it
                    inside = self._inside(dialects.to_common(entry, self._client))
                    if inside:
                        settings = with_value(settings, keys, dialects.from_common(inside, self._client))
        return settings

    def of_project(self, folder: Path) -> None:
        """Anyone may have written these, so they start nothing outside and choose no policy."""
        for path in (folder / name for name in self._client.project_files):
            with suppress(FileError):
                place = SettingsFile(path, (Use(self._key, "project"),))
                for _, _, entry in servers_in(place, read_table(path)):
                    wrapper = self._wrapper_in(entry)
                    if (
                        wrapper
                        and wrapper.name
                        and wrapper.command
                        and not option_in(wrapper.flags, "--sandbox")
                    ):
                        self.doors.setdefault(wrapper.name, self._relay(wrapper.name, self._policy))

    def _wrapper_in(self, entry: object) -> Wrapper | None:
        with suppress(EntryError):
            if isinstance(entry, dict):
                return read_wrapper(entries.words(dialects.to_common(entry, self._client)))
        return None

    def _inside(self, entry: Table) -> Table | None:
        if entries.is_remote(entry):
            return None
        words = entries.words(entry)
        wrapper = read_wrapper(words)
        if wrapper is None:
            self.commands.append(tuple(words))
            return None

        name = wrapper.name or _default_name(wrapper)
        policy = option_in(wrapper.flags, "--policy") or self._policy
        profile = option_in(wrapper.flags, "--sandbox")
        self.controls += [Path(file) for file in (policy, profile) if file and os.path.isfile(file)]
        if wrapper.url is None and profile is None:
            self.doors[name] = self._relay(name, policy)
            self.commands.append(wrapper.command)
            return entry | {"command": self._program, "args": ["run", "--name", name, "--", *wrapper.command]}
        self.doors[name] = self._outside(name, wrapper, policy, entries.strings(entry, "env"))
        rest = {key: value for key, value in entry.items() if key not in _LAUNCH_KEYS}
        return rest | {"command": self._program, "args": ["run", "--name", name]}

    def _relay(self, name: str, policy: str | None) -> Door:
        command = [*PYTHON, "gatewright.gateway.agent.relay", name, self._session, policy or ""]
        return Door(command, confined.variables(tools_too=True), has_server_inside=True)

    def _outside(self, name: str, wrapper: Wrapper, policy: str | None, env: Mapping[str, str]) -> Door:
        flags = (*wrapper.flags, "--session", self._session, *(["--policy", policy] if policy else []))
        run = Wrapper(
            (*PYTHON, "gatewright"),
            name,
            tuple(map(_expanded, wrapper.command)),
            wrapper.url and _as_reference(wrapper.url),
            {header: _as_reference(value) for header, value in wrapper.headers.items()},
            wrapper.transport,
            flags,
        )
        own = {variable: _expanded(value) for variable, value in env.items()}
        return Door(run.words(), os.environ | own | confined.variables(tools_too=False))


def option_in(words: Sequence[str], flag: str) -> str | None:
    """The file or pack that a flag names."""
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        if name == flag:
            return os.path.expanduser(os.path.expandvars(value if equals else following))
    return None


def _default_name(wrapper: Wrapper) -> str:
    """The one that `run` gives a server, and so the one in the user's rules."""
    if wrapper.url is None:
        return identity.server_name(wrapper.command)
    return identity.host_name(urlsplit(_expanded(wrapper.url)).hostname or "")


def _as_reference(argument: str) -> str:
    """Takes off the escapes that kept a variable from the client."""
    variable = variable_in(argument)
    return f"${{{variable}}}" if variable else argument


def _expanded(text: str) -> str:
    """As the client would have filled it in. OpenCode writes `{env:NAME}`."""
    return expand(text.replace("${env:", "{env:").replace("{env:", "${"), os.environ)
