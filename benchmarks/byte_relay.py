"""The baseline: copies bytes to and from a command without looking at them."""

import os
import subprocess
import sys
import threading


def copy(source, sink):
    with sink:
        while chunk := os.read(source.fileno(), 1 << 16):
            sink.write(chunk)
            sink.flush()


if __name__ == "__main__":
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=copy, args=(sys.stdin, server.stdin), daemon=True).start()
    copy(server.stdout, sys.stdout.buffer)
