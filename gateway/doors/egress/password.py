"""The password of `gatewright proxy`, without which any local user could act in its owner's name."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from gatewright.errors import UsageError

VARIABLE = "GATEWRIGHT_PROXY_PASSWORD"


def proxy_password(folder: Path) -> str:
    """The setting, or else one that is made once and kept, so that a restart changes no address."""
    given = os.environ.get(VARIABLE, "").strip()
    if given:
        return given
    file = folder / "password"
    try:
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(16))
            draft.flush()
            os.link(draft.name, file)
        password = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise UsageError(f"cannot keep the proxy's password in {file}: {error.strerror}") from None
    if not password:
        raise UsageError(f"{file} is empty. Delete it to get a new password.")
    return password
