"""A real `gatewright scan --listen`, on a free port."""

import re
from pathlib import Path

from support.user import User
from support.wire import wait_until


def listening(user: User, *flags: str | Path) -> str:
    """Start the service, which ends with `user`, and return its model's URL."""
    service = user.start("scan", "--listen", "127.0.0.1:0", *flags)
    wait_until(lambda: "\n" in user.stderr() or service.poll() is not None)
    url = re.search(r"serving the classifier at (\S+)", user.stderr())
    assert url, user.stderr()
    return url[1]
