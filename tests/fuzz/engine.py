"""One target under libFuzzer. It goes on after a failure, so that one find does not hide the next."""

import os
import sys
import time
import traceback
from hashlib import sha256
from pathlib import Path

import atheris

from fuzz import corpus

SLOWEST = 3  # seconds of CPU for one input, with every branch counted
MAX_LENGTH = 4096
INSTRUMENTED = ["fuzz", "gatewright", "tomllib", "urllib"]
FORBIDDEN = {"os.exec", "os.fork", "os.posix_spawn", "os.system", "subprocess.Popen"}
FORBIDDEN |= {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}


class Trespass(BaseException):
    """Not an Exception, so that nothing in the product handles it."""


class Harness:
    def __init__(self, name: str, scratch: Path) -> None:
        self._check, self._scratch = corpus.target(name).check, scratch
        self._finds = corpus.FINDS / name
        self._shortest: dict[str, int] = {}

    def guard(self, event: str, arguments: tuple) -> None:
        """Inputs are data: none may start a program, use the network or write outside the scratch folder."""
        if event in FORBIDDEN:
            raise Trespass(event)
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(arguments[0], int):
            path = Path(os.path.realpath(arguments[0]))
            if not (path.is_relative_to(self._scratch) or path.is_relative_to(self._finds.resolve())):
                raise Trespass(f"a write to {path}")

    def run(self, data: bytes) -> None:
        start, modules = time.process_time(), len(sys.modules)
        try:
            self._check(data, self._scratch)
            assert time.process_time() - start < SLOWEST or len(sys.modules) > modules, "too slow"
        except (Exception, Trespass) as error:
            self._keep(data, error)

    def _keep(self, data: bytes, error: BaseException) -> None:
        place = traceback.extract_tb(error.__traceback__)[-1]
        way = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        if len(data) < self._shortest.get(way, MAX_LENGTH + 1):
            self._shortest[way] = len(data)
            file = sha256(f"{way} {self._scratch}".encode()).hexdigest()[:8]  # no other run's name
            (self._finds / file).write_bytes(data)
            print(f"find {file}: {way}: {str(error)[:200]!a}", file=sys.stderr)


def _entry(word: str) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="surrogatepass")) + '"\n'


def main(name: str, scratch: str, grown: str, *flags: str) -> None:
    (starts := Path(scratch, "seeds")).mkdir()
    dictionary = Path(scratch, "dictionary")
    with atheris.instrument_imports(include=INSTRUMENTED):  # to the end, as the product imports lazily
        harness = Harness(name, Path(scratch))
        for number, data in enumerate([*corpus.seeds(name), *map(Path.read_bytes, corpus.finds(name))]):
            (starts / str(number)).write_bytes(data)
        dictionary.write_text("".join(map(_entry, corpus.target(name).WORDS)))
        (corpus.FINDS / name).mkdir(exist_ok=True)
        options = [
            f"-dict={dictionary}",
            f"-max_len={MAX_LENGTH}",
            f"-artifact_prefix={corpus.FINDS / name}/",
        ]
        sys.addaudithook(harness.guard)
        atheris.Setup([name, *options, "-timeout=30", *flags, grown, str(starts)], harness.run)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
