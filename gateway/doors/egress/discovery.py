"""Finds what a project needs of the network, and what to tell the programs in its sandbox."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from gatewright.gateway.doors.egress.registries import Registries, usual
from gatewright.gateway.doors.egress.remotes import Remotes
from gatewright.gateway.doors.egress.sources import ProjectNetwork


class Discovery(Struct, frozen=True):
    network: ProjectNetwork  # for the door alone: it holds credentials
    env: Mapping[str, str]  # to set inside
    files: Mapping[str, str]  # to put inside, by their paths under the home
    hosts: tuple[str, ...]  # each host and port that the user's settings or the remotes name


def discover(project: Path, environ: Mapping[str, str]) -> Discovery:
    """Raises `UsageError`."""
    registries = Registries(Path(environ.get("HOME") or Path.home()), environ)
    remotes = Remotes(project, environ)
    named = (*registries.sources, *remotes.sources)
    return Discovery(
        ProjectNetwork(str(project), tuple(dict.fromkeys([*named, *usual()])), remotes.credential_settings),
        registries.env | remotes.env,
        registries.files,
        tuple(dict.fromkeys(str(source.target) for source in named)),
    )
