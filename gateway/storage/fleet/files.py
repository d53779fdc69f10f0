"""The files that go with a chain: public keys, vouchers and archived policies. No other name is ever used."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

FILE_NAME = re.compile(r"keys/[0-9a-f]{16}\.(pub|[0-9a-f]{16}\.voucher)|policy-archive/[0-9a-f]{64}\.json")
MAX_FILE_BYTES = 256 * 1024 * 1024
MAX_FILES = 100_000


def shared_files(home: Path) -> Iterator[str]:
    for folder in ("keys", "policy-archive"):
        with suppress(FileNotFoundError):
            yield from filter(FILE_NAME.fullmatch, [f"{folder}/{name}" for name in os.listdir(home / folder)])
