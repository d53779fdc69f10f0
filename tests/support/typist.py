"""`gatewright` as the manual's scripts find it: the real command, and what a person would do around it.

A server is moved to a free port on loopback and left running, as if in another terminal. `install` gets its
yes, and `run` a client's handshake.
"""

import json
import os
import subprocess
import sys
import time

COMMAND = [sys.executable, "-P", "-m", "gatewright"]


def leave_running(words):
    import psutil

    if "--listen" in words:
        del words[words.index("--listen") : words.index("--listen") + 2]
    keyboard, terminal = os.openpty()
    command = [*COMMAND, *words, "--listen", "127.0.0.1:0"]
    server = subprocess.Popen(command, stdin=terminal, pass_fds=[keyboard])
    while server.poll() is None:
        if any(each.status == "LISTEN" for each in psutil.Process(server.pid).net_connections()):
            return 0
        time.sleep(0.1)
    return server.returncode or 1


def say_yes(words):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    return subprocess.call([*COMMAND, *words], stdin=terminal)


def shake_hands(words):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n"
    done = subprocess.run([*COMMAND, *words], input=request, stdout=subprocess.PIPE, text=True)
    return done.returncode or "serverInfo" not in done.stdout


def main(words):
    os.environ["PATH"] = os.environ["PATH_FOR_GATEWRIGHT"]
    if words[0] in ("serve", "proxy", "console") or "--listen" in words:
        return leave_running(words)
    if words[0] in ("install", "uninstall"):
        return say_yes(words)
    if words[0] == "run":
        return shake_hands(words)
    return os.execv(sys.executable, [*COMMAND, *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
