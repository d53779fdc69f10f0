"""Run as a server, this hands its stdin and stdout to the test, which then plays the server's part.

It exits with the status that the test sends it, and otherwise stays until it is stopped.
"""

import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as link:
    link.connect(sys.argv[1])
    socket.send_fds(link, [b"%d" % os.getpid()], [0, 1])
    os.close(0)
    os.close(1)
    sys.exit(int(link.recv(8) or 0))
