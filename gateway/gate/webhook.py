"""Announces pending approvals to a URL, from a thread of its own. No verdict waits for it."""

import atexit
import json
import os
import queue
import threading
from collections.abc import Mapping
from contextlib import closing
from urllib.parse import urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.system import diagnostics

VARIABLE = "GATEWRIGHT_APPROVAL_WEBHOOK"
MAX_QUEUED = 64
TIMEOUT_SECONDS = 5.0
EXIT_SECONDS = 1.0


class Webhook:
    """Such a URL is often a secret, so no message quotes it."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            usable = parts.scheme in ("http", "https") and self._host and parts.username is None
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(f"{VARIABLE} must be an http or https URL, with no user name or password")
        self._secure = parts.scheme == "https"
        self._path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)

    @classmethod
    def configured(cls) -> "Webhook | None":
        url = os.environ.get(VARIABLE, "").strip()
        return cls(url) if url else None

    def announce(self, body: Mapping[str, object]) -> None:
        try:
            if self._queue.qsize() >= MAX_QUEUED:
                raise queue.Full
            if self._thread.ident is None:
                self._thread.start()
                atexit.register(self.finish)
            self._queue.put(json.dumps(body).encode())
        except (queue.Full, RuntimeError):
            diagnostics.warn("an approval was not announced", cause="the webhook is not keeping up")

    def finish(self) -> None:
        if self._thread.ident is not None:
            self._queue.put(None)
            self._thread.join(EXIT_SECONDS)

    def _work(self) -> None:
        while (body := self._queue.get()) is not None:
            try:
                status = self._post(body)
                cause = None if 200 <= status < 300 else f"the webhook answered {status}"
            except Exception as error:
                cause = f"the webhook failed with {type(error).__name__}"
            if cause:
                diagnostics.warn("an approval was not announced", cause=cause)

    def _post(self, body: bytes) -> int:
        """To that address only: `http.client` follows no redirect and uses no proxy."""
        from http.client import HTTPConnection, HTTPSConnection

        connect = HTTPSConnection if self._secure else HTTPConnection
        port = self._port or connect.default_port
        with closing(connect(self._host, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", self._path, body, {"Content-Type": "application/json"})
            return connection.getresponse().status
