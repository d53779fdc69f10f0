"""Which database the settings name. The URL may hold a password, so no message repeats it."""

import os

from gatewright.errors import UsageError
from gatewright.policies import NotTextError, read_text

VARIABLE = "GATEWRIGHT_DATABASE_URL"
FILE_VARIABLE = f"{VARIABLE}_FILE"
FORM = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
MAX_URL_LENGTH = 8192


def configured_url() -> str | None:
    """Returns the database's URL, or None if the state is in SQLite. Raises `UsageError`."""
    url, path = (os.environ.get(name, "").strip() for name in (VARIABLE, FILE_VARIABLE))
    if url and path:
        raise UsageError(f"{VARIABLE} and {FILE_VARIABLE} are both set. Unset one.")
    if not (url or path):
        return None
    scheme, slashes, rest = (url or _read(path)).partition("://")
    if not slashes or scheme.lower() not in ("postgresql", "postgres") or not rest.isprintable():
        holder = VARIABLE if url else f"the file that {FILE_VARIABLE} names"
        raise UsageError(f"{holder} must hold one URL like {FORM}. Unset it to use the embedded database.")
    return f"postgresql://{rest}"


def _read(path: str) -> str:
    if "://" in path:
        raise UsageError(f"{FILE_VARIABLE} must name a file. Put a URL in {VARIABLE}.")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_URL_LENGTH + 1)
        text = read_text(data) if len(data) <= MAX_URL_LENGTH else ""
    except OSError as error:
        raise UsageError(f"{FILE_VARIABLE} names {path}, which cannot be read: {error.strerror}") from None
    except NotTextError as error:
        raise UsageError(f"{FILE_VARIABLE} names {path}: {error}.") from None
    lines = map(str.strip, text.splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("#"))
