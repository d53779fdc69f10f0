"""Reads the start of a file, or of each file that an archive holds."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

MAX_FILE_BYTES = 4 << 20  # that are read of each
MAX_ZIPPED_BYTES = 512 << 10  # of an upload's files together, so that the call can still be searched
MAX_ZIPPED_FILES = 2000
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


def zipped_files(body: bytes) -> Iterator[bytes]:
    """The files of a zip that is uploaded bare or in a form. The smallest come first, as keys are small."""
    room = MAX_ZIPPED_BYTES
    with suppress(*FAULTS, ValueError, OverflowError), zipfile.ZipFile(io.BytesIO(body)) as zipped:
        for entry in sorted(zipped.infolist(), key=lambda each: each.file_size)[:MAX_ZIPPED_FILES]:
            # zipfile inflates only this method within a bound.
            if entry.compress_type == zipfile.ZIP_DEFLATED and room:
                with suppress(*FAULTS), zipped.open(entry) as member:
                    room -= len(data := member.read(room))
                    yield data
