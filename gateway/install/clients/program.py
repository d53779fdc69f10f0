"""Where this installation's `gatewright` is, for clients that have a PATH of their own."""

import os
import shutil
import sys
import sysconfig

from gatewright.errors import UsageError
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.gateway.system import settings


def this_gatewright() -> Gatewright:
    home = str(settings.home_path()) if os.environ.get("GATEWRIGHT_HOME") else None
    return Gatewright(_program(), home)


def _program() -> str:
    on_path = shutil.which("gatewright")
    candidates = (sys.argv[0], os.path.join(sysconfig.get_path("scripts"), "gatewright"), on_path)
    for path in filter(None, candidates):
        if os.path.basename(path) == "gatewright" and os.path.isfile(path) and os.access(path, os.X_OK):
            # A link on the PATH, as pipx and Homebrew make, outlives an upgrade. Its target may not.
            return os.path.abspath(on_path if on_path and os.path.samefile(on_path, path) else path)
    raise UsageError("there is no `gatewright` program for clients to start. Install the package with pip.")
