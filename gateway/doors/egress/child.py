"""The process that `launch` starts. It reads its settings from stdin, and exits when that closes."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.orders import READY, Orders
from gatewright.gateway.doors.egress.service import serve
from gatewright.gateway.system import diagnostics
from gatewright.gateway.system.diagnostics import stderr


def main(descriptor: int, address: Path, certificates: Path) -> int:
    def ready(_: Authority) -> None:
        os.write(sys.stdout.fileno(), READY)

    if diagnostics.is_json():
        stderr.capture()
    listener = socket.socket(fileno=descriptor)
    try:
        orders = msgspec.json.decode(sys.stdin.buffer.readline(), type=Orders)
        serve(orders, listener, ready, sys.stdin.fileno())
    except (UsageError, OSError) as error:
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), str(error).encode(errors="replace"))
        return 2
    finally:
        listener.close()  # only now, so that whoever it hangs up on finds the cause written
        with suppress(OSError):  # a parent that was killed cannot tidy up
            address.unlink(missing_ok=True)
            certificates.unlink(missing_ok=True)
            certificates.with_suffix(".p12").unlink(missing_ok=True)
            address.parent.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), *map(Path, sys.argv[2:])))
