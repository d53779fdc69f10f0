"""Builds the stack of links from a client to the servers: merged, guarded, bridged, then the transport."""

import os
from collections.abc import Mapping

from gatewright.gateway.doors.http.sandboxes import Sandbox
from gatewright.gateway.links import Opener
from gatewright.gateway.links.bridge import bridged
from gatewright.gateway.links.guarded import Guard
from gatewright.gateway.links.merged import merged
from gatewright.gateway.links.process import process
from gatewright.gateway.links.servers import Program, Server
from gatewright.policies import Session


class Upstreams:
    """The configured servers. With a `session` all callers share it, and otherwise each principal has one."""

    def __init__(
        self,
        servers: Mapping[str, Server],
        sandboxes: Mapping[str, Sandbox],
        guard: Guard,
        *,
        session: str | None,
        max_bytes: int,
    ) -> None:
        self._guard = guard
        self._session = session
        self._sandboxes = sandboxes
        self._max_bytes = max_bytes
        self._unconfined = {
            name: bridged(_opener(server, max_bytes))
            for name, server in servers.items()
            if not (isinstance(server, Program) and server.sandbox)
        }
        self._folders = {name: _folders(server) for name, server in servers.items()}

    def opener(self, path: str, caller: Session) -> Opener:
        """Opens guarded links to the server named `path`, or to all servers merged if it is empty."""
        if not path:
            return merged({name: self.opener(name, caller) for name in self._folders})
        session = self._session or caller.principal
        sandbox = self._sandboxes.get(path)
        if sandbox:
            server = bridged(sandbox.opener(session, caller, self._max_bytes))
        else:
            server = self._unconfined[path]
        return self._guard.guarded(
            server,
            session=session,
            server=path,
            caller=caller,
            folders=self._folders[path],
            call_timeout=sandbox.call_timeout if sandbox else None,
        )


def _opener(server: Server, max_bytes: int) -> Opener:
    if isinstance(server, Program):
        return process(server, max_bytes=max_bytes)
    from gatewright.gateway.links.remote import remote  # its HTTP client is slow to import

    return remote(server, max_bytes=max_bytes)


def _folders(server: Server) -> tuple[str, ...]:
    """A program's working directory, and each directory that its command names, also as `--root=DIR`."""
    if not isinstance(server, Program):
        return ()
    home = os.path.abspath(server.cwd or ".")
    words = [piece for word in server.command[1:] for piece in (word, word.partition("=")[2])]
    paths = [os.path.normpath(os.path.join(home, os.path.expanduser(word))) for word in words]
    return tuple(dict.fromkeys([home, *filter(os.path.isdir, paths)]))
