"""The name that `identity.client_session` gives, read from /proc: psutil takes 15 ms to import."""

import os
import sys
from contextlib import suppress

from gateway import identity

_CUT_AT = 15  # the kernel keeps no more of a name, and psutil then looks for the rest


def client_session() -> str:
    pid = os.getppid()
    with suppress(OSError, ValueError, IndexError):
        while sys.platform == "linux":
            with open(f"/proc/{pid}/stat", "rb") as file:
                head, _, tail = file.read().rpartition(b")")
            if len(spelt := head.partition(b"(")[2]) >= _CUT_AT:
                break
            name, fields = os.fsdecode(spelt), tail.split()
            if not identity._GO_BETWEENS.fullmatch(name) or int(fields[1]) <= 1:
                started = int(fields[19]) / os.sysconf("SC_CLK_TCK")
                return f"{identity._plain(name) or 'client'}-{pid}-{round(started * 100):x}"
            pid = int(fields[1])
    return identity.client_session()
