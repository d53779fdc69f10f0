"""Where checkpoints go: a folder, or an HTTP endpoint."""

import os
import re
import threading
from base64 import b64encode
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import unquote_to_bytes, urlsplit

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.storage.checkpoints import VARIABLE
from gatewright.gateway.system.listening import is_loopback
from gatewright.policies import NotTextError, read_text

if TYPE_CHECKING:
    from gatewright.audit import SignedCheckpoint

TOKEN_VARIABLE = "GATEWRIGHT_CHECKPOINT_TOKEN_FILE"
TIMEOUT_SECONDS = 10.0

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_PRINTABLE = re.compile(r"[!-~]+")


class NotSent(GatewrightError):
    """A checkpoint was not delivered. The message names the cause, and holds no credential."""


class Destination(Protocol):
    address: str  # may hold a credential

    def deliver(self, signed: "SignedCheckpoint") -> None: ...


def named(address: str) -> Destination:
    return Endpoint(address) if _SCHEME.match(address) else Folder(address)


def configured() -> Destination:
    address = os.environ.get(VARIABLE, "").strip()
    if not address:
        raise UsageError(f"name a folder or a URL, after --to or in {VARIABLE}")
    if not _SCHEME.match(address) and not os.path.isabs(os.path.expanduser(address)):
        raise UsageError(f"{VARIABLE} must be a URL or a folder's full path: gateways start in any folder")
    return named(address)


class Folder:
    def __init__(self, address: str) -> None:
        self.address = os.path.abspath(os.path.expanduser(address))

    def deliver(self, signed: "SignedCheckpoint") -> None:
        log = signed.checkpoint.origin.rpartition("/")[2]
        path = Path(self.address, f"{log}-{signed.checkpoint.size:016}.checkpoint")
        try:
            path.parent.mkdir(exist_ok=True)  # not its parents, whose absence may mean a disk is not mounted
            _create(path, signed.note)
        except FileExistsError:
            if not path.parent.is_dir():
                raise NotSent(f"{path.parent} is not a folder. Name one, or a URL") from None
            if not _holds(path, signed.note):
                raise NotSent(
                    f"{path} is there already, and is another checkpoint. It was left as it is. "
                    "Compare it with the log: `gatewright audit verify --checkpoint FILE`"
                ) from None
        except OSError as error:
            raise NotSent(f"cannot write to {path.parent}: {error.strerror}") from None


def _create(path: Path, content: bytes) -> None:
    """Creates a file whole, by a link or else by an exclusive write.

    Unlike a rename, neither way replaces a file. Others may read it, as the umask allows.
    """
    if os.path.lexists(path):
        raise FileExistsError
    draft = path.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        _write_new(draft, content)
        try:
            os.link(draft, path)
        except OSError:  # some network and removable disks have no links
            _write_new(path, content)
    finally:
        with suppress(OSError):
            draft.unlink()


def _write_new(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                path.unlink()
            raise


def _holds(path: Path, note: bytes) -> bool:
    """Whether the file begins with this checkpoint. A witness may have added its signature."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(note)) == note
    return False


class Endpoint:
    """POSTs checkpoints to a URL. Any part of a URL may be a secret, so no message quotes it."""

    def __init__(self, address: str) -> None:
        self.address = address
        try:
            parts = urlsplit(address)
            _ = parts.port  # raises ValueError unless it is a port
            host = parts.hostname or ""
            usable = parts.scheme in ("http", "https") and host and _PRINTABLE.fullmatch(address)
        except ValueError:
            usable = False
        if not usable:
            raise UsageError("checkpoints go to a folder, or to an http or https URL in ASCII with no spaces")
        self._headers = {"Content-Type": "text/plain; charset=utf-8"}
        token_file = os.environ.get(TOKEN_VARIABLE, "").strip()
        if parts.username is not None:
            if token_file:
                raise UsageError(f"the checkpoints' URL has a login, and {TOKEN_VARIABLE} is set. Keep one.")
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {b64encode(login).decode()}"
        elif token_file:
            self._headers["Authorization"] = f"Bearer {_read_token(token_file)}"
        if "Authorization" in self._headers and parts.scheme != "https" and not is_loopback(host):
            raise UsageError("a credential for checkpoints is sent only over https, or to loopback")

    def deliver(self, signed: "SignedCheckpoint") -> None:
        from gatewright.gateway.system.http_post import PostError, post

        sent = Future[None]()

        def send() -> None:
            try:
                post(self.address, signed.note, self._headers, timeout=2 * TIMEOUT_SECONDS)
                sent.set_result(None)
            except PostError as error:
                sent.set_exception(error)

        # A socket's timeout bounds neither a name's lookup nor an answer that comes a byte at a time.
        threading.Thread(target=send, daemon=True).start()
        try:
            sent.result(TIMEOUT_SECONDS)
        except TimeoutError:
            raise NotSent(f"the endpoint did not answer in {TIMEOUT_SECONDS:g} seconds") from None
        except PostError as error:
            raise NotSent(f"the endpoint {error}") from None


def _read_token(name: str) -> str:
    """Reads the bearer token from its file.

    The name is not quoted: someone may have put the token itself there.
    """
    try:
        with open(os.path.expanduser(name), "rb") as file:
            token = read_text(file.read(16 * 1024)).strip()
    except OSError as error:
        raise UsageError(f"cannot read the file that {TOKEN_VARIABLE} names: {error.strerror}") from None
    except NotTextError:
        token = ""
    if not _PRINTABLE.fullmatch(token):
        raise UsageError(f"the file that {TOKEN_VARIABLE} names must hold one token, in ASCII with no spaces")
    return token
