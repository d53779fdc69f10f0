"""Reads what `opa build -t wasm` makes."""

import gzip
import io
import re
import tarfile
import zlib
from typing import NamedTuple

MAX_BYTES = 32 << 20  # once unpacked
SETS = ("deny", "ask")
BUILD = "opa build -t wasm -e gatewright -o bundle.tar.gz FILES"


class Bundle(NamedTuple):
    wasm: bytes
    data: bytes  # JSON
    sets: frozenset[str]  # those that its sources show, though they need not be all


def unpack(archive: bytes) -> Bundle:
    """Raises `ValueError`. Nothing is written to disk."""
    try:
        if len(plain := gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_BYTES + 1)) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MiB")
        with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as tar:
            files = {
                member.name.removeprefix(".").lstrip("/"): plain[
                    member.offset_data : member.offset_data + member.size
                ]
                for member in tar
                if member.isreg() and member.name.endswith((".wasm", ".json", ".rego"))
            }
    except (OSError, EOFError, zlib.error, tarfile.TarError):
        raise ValueError("it is not a whole .tar.gz") from None
    if "policy.wasm" not in files:
        raise ValueError("it holds no policy.wasm")
    sources = [data.decode(errors="replace") for name, data in files.items() if name.endswith(".rego")]
    own = "\n".join(text for text in sources if package_of(text) == "gatewright")
    sets = frozenset(name for name in SETS if re.search(rf"(?m)^(default )?{name}\b", own))
    return Bundle(files["policy.wasm"], files.get("data.json", b"{}"), sets)


def package_of(text: str) -> str | None:
    found = re.search(r"(?m)^[ \t]*package[ \t]+([^\s#;]+)", text)
    return found[1] if found else None
