"""Loads each configured server's sandbox profile, and tests it once at start-up."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.errors import UsageError
from gatewright.gateway.confinement import jobs
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.links import Opener
from gatewright.gateway.links.confined import confined
from gatewright.gateway.links.servers import Program, Server
from gatewright.gateway.system import diagnostics, identity, settings
from gatewright.policies import Session


class Sandbox:
    """One server's sandbox. Making it launches a trial job, so a bad profile raises `UsageError` here."""

    def __init__(
        self,
        name: str,
        program: Program,
        file: Path,
        policy: str | None,
        log: Log,
        open_egress: jobs.OpenEgress,
    ) -> None:
        environ = {**settings.inheritable(), **program.env}
        profile = read_profile(file, environ)
        cwd = Path(program.cwd or ".").absolute()
        owner = identity.principal()
        self.call_timeout = profile.limits.call_timeout
        self._log = log
        self._confinement = jobs.Confinement(
            profile, file, program.command, cwd, environ, policy, owner, name, Session(owner), open_egress
        )
        with jobs.prepared(self._confinement) as job, jobs.launched(job):
            self._backend = jobs.backend_of(job)
        unlisted = [key for key in program.env if key not in (*profile.env, *profile.secrets)]
        if unlisted:
            event = "variables stay outside a sandbox unless its profile lists them"
            diagnostics.warn(event, server=name, variables=", ".join(unlisted))

    def opener(self, session: str, caller: Session, max_bytes: int) -> Opener:
        confinement = replace(self._confinement, session=session, caller=caller)
        return confined(confinement, self._log, backend=self._backend, max_bytes=max_bytes)


def sandboxes_of(
    servers: Mapping[str, Server], policy: str | None, log: Log, open_egress: jobs.OpenEgress
) -> dict[str, Sandbox]:
    """The sandbox of each server that has a profile, by the server's name."""
    found = {}
    for name, server in servers.items():
        if isinstance(server, Program) and server.sandbox:
            try:
                found[name] = Sandbox(name, server, server.sandbox, policy, log, open_egress)
            except UsageError as error:
                raise UsageError(f"server {name!r}: {error}") from None
    return found
