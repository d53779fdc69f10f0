"""Finds how an agent client reaches its model, and what to give it in a sandbox in place of the credential.

There is one module for each client, and each fills in a `ModelAccess`. Only the user's own variables and
files count. A project's settings never choose where a credential goes, or name a command to run outside.

Start reading at `access`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gatewright.gateway.doors.egress.logins import claude, codex, gemini, opencode
from gatewright.gateway.doors.egress.logins.access import Invocation, ModelAccess

__all__ = ["ModelAccess", "model_access"]

_FINDERS = {"claude": claude.find, "codex": codex.find, "gemini": gemini.find, "opencode": opencode.find}


def model_access(
    client: str, environ: Mapping[str, str], home: Path, project: Path, arguments: Sequence[str] = ()
) -> ModelAccess:
    """Raises `UsageError` if the client is not logged in, or its provider cannot be served from outside."""
    access = ModelAccess()
    _FINDERS[client](access, Invocation(environ, home, project, arguments))
    return access
