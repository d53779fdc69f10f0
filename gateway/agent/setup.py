"""What each client's module is given, and the steps that several of them take."""

import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.agent.history import Shelf
from gatewright.gateway.agent.home import Home
from gatewright.gateway.agent.servers import Servers, option_in
from gatewright.gateway.agent.withholding import Withholder
from gatewright.gateway.install.clients import hooks, opencode
from gatewright.gateway.install.clients.document import Document, Table, read_bytes, read_table
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.gateway.install.coverage.layers import Layers
from gatewright.gateway.install.coverage.switches import switched_off_in

_WITHOUT_HOOKS = {"claude-code": ("--bare", "--safe-mode"), "opencode": ("--pure",)}


@dataclass
class Setup:
    client: str  # its name to `gatewright hook`
    arguments: list[str]
    cwd: Path
    project: Path
    home: Home
    kept: Path  # Gatewright's folder for this client and project
    ours: Gatewright  # as the sandbox starts it
    servers: Servers
    withholder: Withholder
    has_own_etc: bool  # whether the sandbox can be given an administrator's settings
    env: dict[str, str] = field(default_factory=dict)
    frozen: list[Path] = field(default_factory=list)  # in the project
    shelves: list[Shelf] = field(default_factory=list)

    def copy(self, path: Path, edit: Callable[[Table], Table], *, writable: bool = False) -> Table:
        """Gives the sandbox an edited copy of a settings file, without its secrets. It need not exist."""
        try:
            document = Document(path, read_bytes(path) or b"")
            settings = self.withholder.without_secrets(self.servers.of_user(path, edit(document.value)))
            content = _spelt(document, settings)
        except FileError as error:
            raise UsageError(f"{path}: {error}") from None
        self.home.write(path, self.withholder.mask(content), writable=writable)
        return settings

    def with_hooks(self, settings: Table) -> Table:
        """Ours take the place of those that `install` added."""
        return hooks.with_hooks(hooks.without_hooks(settings, self.client, {}), self.client, self.ours)

    def share_history(self, own: Path, inside: Path, names: str, *, has_other_projects: bool = False) -> None:
        lent = self.home.outside(inside)
        project = str(self.project) if has_other_projects else None
        self.shelves.append(Shelf(os.path.realpath(own), str(lent), names, project))

    def keep_files(self, folder: Path, *names: str) -> None:
        """For files that mix all projects outside. The sandbox has its own, from one run to the next."""
        self.share_history(self.kept / "files", folder, "|".join(map(re.escape, names)))

    def freeze_in_project(self, *names: str) -> None:
        """Keeps the agent from making or changing settings that could switch our hooks off."""
        folders = [folder for folder in (self.cwd, *self.cwd.parents) if folder.is_relative_to(self.project)]
        self.frozen += [folder / name for folder in folders for name in names]

    def require_hooks(self, hook_file: Path, *, in_project: bool) -> None:
        """Refuses to start a client whose settings would keep it from running our hooks."""
        has_managed_hooks = self.has_own_etc and self.client == "claude-code"
        for option in _WITHOUT_HOOKS.get(self.client, ()):
            if option in self.arguments and not has_managed_hooks:
                raise UsageError(f"no tool would be judged, since `{option}` turns hooks off. Leave it out.")
        project = self.cwd if in_project else None
        for gap in switched_off_in(self.client, hook_file, Layers({}), project):
            if not gap.scope:
                raise UsageError(f"no tool would be judged, since {gap.cause}. {gap.fix}")


def located(pattern: str) -> Path:
    """Where the client would look, if it were started from here."""
    return locations(pattern)[0]


def installed_policy(client: str) -> str | None:
    """The one that the user has given to the client's installed hook, if any."""
    settings = read_table(located(CLIENTS[client].hook_file or ""))
    commands = [shlex.split(hook["command"]) for _, hook in hooks.our_hooks(settings)]
    for words in (*commands, opencode.plugin_command(settings)):
        policy = option_in(words, "--policy")
        if policy:
            return policy
    return None


def _spelt(document: Document, settings: Table) -> bytes:
    """Without the comments, which may hold an old key, and which make some clients drop a file's hooks."""
    if not document.is_toml:
        return json.dumps(settings).encode()
    import tomlkit

    return tomlkit.dumps(settings).encode()
