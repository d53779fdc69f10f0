"""Finds or starts the resident process, and exchanges messages with it.

Every hook imports this, so it does without `socket`, `pathlib` and `re`: each costs a quarter of a Python
start.
"""

import _socket
import os
import sys
import time

MAX_MESSAGE_BYTES = 80 << 20
LISTENER = 3  # the descriptor on which the resident process gets its socket
OFF = ("0", "false", "no", "off")
STARTING_SECONDS = 8.0  # for which a new one may be too busy to greet
GREETING_SECONDS = 2.0

_MAIN = "gatewright.gateway.cli.resident"
_MAX_ADDRESS_BYTES = 100
_DATA_FOLDERS = {"linux": "~/.local/share", "darwin": "~/Library/Application Support"}
# Read once by a process or its C libraries, so callers that differ in these do not share one.
_INHERITED = ("HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


class Connection:
    """A message is a list of byte strings. Its methods raise `OSError`."""

    def __init__(self, socket: _socket.socket, address: str = "") -> None:
        self.socket = socket
        self._address = address

    def send(self, *parts: bytes, seconds: float = STARTING_SECONDS) -> None:
        body = b"".join(len(part).to_bytes(4) + part for part in parts)
        self.socket.settimeout(seconds)
        self.socket.sendall(len(body).to_bytes(4) + body)

    def receive(self, seconds: float) -> list[bytes]:
        self.socket.settimeout(seconds)
        length = int.from_bytes(self._read(4))
        if length > MAX_MESSAGE_BYTES:
            raise ConnectionError("the message is too large")
        body = self._read(length)
        parts = []
        start = 0
        while start < length:
            end = start + 4 + int.from_bytes(body[start : start + 4])
            parts.append(body[start + 4 : end])
            start = end
        return parts

    def ask(self, *parts: bytes) -> list[bytes]:
        """Sends a request, and gives the greeting. One that does not greet in time is given up for good."""
        found = os.stat(self._address)
        is_new = abs(time.time() - found.st_mtime) < STARTING_SECONDS
        seconds = STARTING_SECONDS if is_new else GREETING_SECONDS
        try:
            self.send(*parts, seconds=seconds)
            return self.receive(seconds)
        except TimeoutError:
            if os.stat(self._address).st_ino == found.st_ino:
                os.unlink(self._address)
            raise

    def close(self) -> None:
        self.socket.close()

    def _read(self, length: int) -> bytes:
        data = bytearray()
        while len(data) < length:
            chunk = self.socket.recv(min(length - len(data), 1 << 20))
            if not chunk:
                raise ConnectionError("the other side has gone")
            data += chunk
        return bytes(data)


def home_path() -> str:
    named = os.environ.get("GATEWRIGHT_HOME")
    if not named:
        data = os.environ.get("XDG_DATA_HOME", "").strip()
        if not os.path.isabs(data):
            data = _DATA_FOLDERS.get(sys.platform, _DATA_FOLDERS["linux"])
        named = f"{data}/gatewright"
    home = os.path.expanduser(named)
    return home if os.path.isabs(home) else os.path.join(os.getcwd(), home)


def is_wanted() -> bool:
    """libpq reads its own variables from the real environment, which the resident process does not share."""
    if os.environ.get("GATEWRIGHT_RESIDENT", "").strip().lower() in OFF:
        return False
    has_database = "GATEWRIGHT_DATABASE_URL" in os.environ or "GATEWRIGHT_DATABASE_URL_FILE" in os.environ
    return not (has_database and any(name.startswith("PG") for name in os.environ))


def connect(*, starts: bool = True) -> Connection:
    """Raises `OSError`."""
    home = home_path()
    folder = os.path.join(home, "resident")
    if starts and not os.path.isdir(folder):
        os.makedirs(home, 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise PermissionError(f"{folder} is not yours alone")
        path = os.path.join(folder, _socket_name())
        short = path
        if len(os.fsencode(path)) > _MAX_ADDRESS_BYTES:
            short = f"/proc/self/fd/{descriptor}/{os.path.basename(path)}"
        try:
            return Connection(_dial(short), path)
        except (FileNotFoundError, ConnectionRefusedError):
            if not starts:
                raise
        _lock(descriptor)
        try:
            return Connection(_dial(short), path)
        except (FileNotFoundError, ConnectionRefusedError):
            _start(path, short)
        return Connection(_dial(short), path)
    finally:
        os.close(descriptor)


def _socket_name() -> str:
    """One for each installation, and for each view of the disk, the processes and the network."""
    code = os.stat(__file__)
    namespaces = [f"/proc/self/ns/{kind}" for kind in ("mnt", "pid", "net")]
    views = [os.readlink(link) for link in namespaces if os.path.exists(link)]
    identity = (sys.prefix, __file__, code.st_ino, code.st_ctime_ns, views, _inherited())
    return f"{int.from_bytes(ascii(identity).encode()) % ((1 << 61) - 31):x}.sock"


def _inherited() -> dict[str, str]:
    """Each is a list of paths, which must mean the same from any folder."""
    return {
        name: os.pathsep.join(map(os.path.abspath, os.environ[name].split(os.pathsep)))
        for name in _INHERITED
        if os.environ.get(name)
    }


def _dial(address: str) -> _socket.socket:
    socket = _socket.socket(_socket.AF_UNIX)
    try:
        socket.settimeout(GREETING_SECONDS)
        socket.connect(address)
    except OSError:
        socket.close()
        raise
    return socket


def _lock(descriptor: int) -> None:
    """Of callers that start at once, one goes first. Closing the descriptor lets the next one in."""
    import fcntl

    deadline = time.monotonic() + GREETING_SECONDS
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _start(path: str, short: str) -> None:
    """The socket listens before the process runs, so that callers can queue while it loads."""
    if os.path.lexists(path):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX)
    try:
        listener.bind(short)
        os.chmod(path, 0o600)
        listener.listen(1024)
        environment = _inherited() | {"ORT_DISABLE_TELEMETRY": "1"}
        actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_DUP2, listener.fileno(), LISTENER)]
        actions += [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1, 2)]
        command = [sys.executable, "-P", "-X", "utf8", "-m", _MAIN, path]
        os.waitpid(os.posix_spawn(sys.executable, command, environment, file_actions=actions), 0)
    except ChildProcessError:
        pass  # children are being reaped unasked
    finally:
        listener.close()
