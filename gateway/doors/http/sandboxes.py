"""The sandboxes of the configured servers, each read and tried once before anything is served."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from audit import Log
from gateway import diagnostics, identity, settings
from gateway.confinement import jobs
from gateway.confinement.profiles import read_profile
from gateway.errors import UsageError
from gateway.links import Opener
from gateway.links.confined import confined
from gateway.servers import Program, Server
from policies import Session


class Sandbox:
    def __init__(self, name: str, program: Program, file: Path, policy: str | None, log: Log) -> None:
        environ = {**settings.inheritable(), **program.env}
        profile, cwd = read_profile(file, environ), Path(program.cwd or ".").absolute()
        owner = identity.principal()
        self.call_timeout, self._log = profile.limits.call_timeout, log
        self._confinement = jobs.Confinement(
            profile, file, program.command, cwd, environ, policy, owner, name, Session(owner)
        )
        with jobs.prepared(self._confinement) as job, jobs.launched(job):
            self._backend = jobs.backend_of(job)
        if unlisted := [key for key in program.env if key not in (*profile.env, *profile.secrets)]:
            event = "variables stay outside a sandbox unless its profile lists them"
            diagnostics.warn(event, server=name, variables=", ".join(unlisted))

    def opener(self, session: str, caller: Session, max_bytes: int) -> Opener:
        confinement = replace(self._confinement, session=session, caller=caller)
        return confined(confinement, self._log, backend=self._backend, max_bytes=max_bytes)


def sandboxes_of(servers: Mapping[str, Server], policy: str | None, log: Log) -> dict[str, Sandbox]:
    found = {}
    for name, server in servers.items():
        if isinstance(server, Program) and server.sandbox:
            try:
                found[name] = Sandbox(name, server, server.sandbox, policy, log)
            except UsageError as error:
                raise UsageError(f"server {name!r}: {error}") from None
    return found
