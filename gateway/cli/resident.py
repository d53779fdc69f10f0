"""The resident process's entry point. It is no command: `system/resident/connection.py` starts it."""

import os
import sys

SWITCH_SECONDS = 0.0002  # so that a thread in a long scan soon lets a decision go on


def main(path: str) -> None:
    """Leaves its caller's session, folder and descriptors behind before it loads anything."""
    from gatewright.gateway.system.resident.connection import LISTENER

    os.setsid()
    if os.fork():
        os._exit(0)
    os.chdir("/")
    os.umask(0o077)
    os.closerange(LISTENER + 1, os.sysconf("SC_OPEN_MAX"))
    os.set_inheritable(LISTENER, False)
    os.open(os.path.dirname(path), os.O_RDONLY)  # so that `lsof` on the home shows this process

    import resource
    import signal
    import socket
    from functools import partial

    from gatewright.gateway.doors.hooks.resident import Hooks
    from gatewright.gateway.system import allocator
    from gatewright.gateway.system.descriptors import allow_descriptors
    from gatewright.gateway.system.resident.classifier import classify
    from gatewright.gateway.system.resident.server import Handler, Server
    from gatewright.gateway.system.settings.classifier import bundled_classifier

    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in (signal.SIGALRM, signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    for limit in (resource.RLIMIT_CPU, resource.RLIMIT_FSIZE):
        _, hard = resource.getrlimit(limit)
        resource.setrlimit(limit, (hard, hard))
    allow_descriptors(4096)
    allocator.share_one_arena()
    sys.setswitchinterval(SWITCH_SECONDS)
    handlers: dict[bytes, Handler] = {
        b"hook": Hooks().answer,
        b"classify": partial(classify, bundled_classifier()),
    }
    Server(socket.socket(fileno=LISTENER), path, handlers).serve()
    os._exit(0)  # without waiting for a thread that is stuck


if __name__ == "__main__":
    main(sys.argv[1])
