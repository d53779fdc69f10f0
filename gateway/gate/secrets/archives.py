"""Reads the start of a file, or of each file that an archive holds."""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator

MAX_FILE_BYTES = 4 << 20  # that are read of each
FAULTS = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error)

_ARCHIVE = re.compile(r".*\.(?:tar|tgz|tar\.(?:gz|bz2|xz)|zip|whl|jar)")


def members(path: str) -> Iterator[tuple[str, bytes]]:
    """Yields the name and the start of each file in an archive, or of the file itself."""
    if _ARCHIVE.fullmatch(path) and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                with zipped.open(entry) as member:
                    yield f"{path}/{entry.filename}", member.read(MAX_FILE_BYTES)
    elif _ARCHIVE.fullmatch(path) and tarfile.is_tarfile(path):
        with tarfile.open(path) as packed:
            for header in packed:
                content = packed.extractfile(header) if header.isfile() else None
                yield f"{path}/{header.name}", content.read(MAX_FILE_BYTES) if content else b""
    elif path.endswith(".gz"):
        with gzip.open(path) as unpacked:
            yield path.removesuffix(".gz"), unpacked.read(MAX_FILE_BYTES)
    else:
        with open(path, "rb") as file:
            yield path, file.read(MAX_FILE_BYTES)
