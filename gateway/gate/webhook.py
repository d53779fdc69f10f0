"""Announces pending approvals to a URL, from a thread of its own. No verdict waits for it."""

import atexit
import json
import os
import queue
import threading
from collections.abc import Mapping
from importlib import import_module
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
            _ = parts.port  # raises ValueError unless it is a port
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.username is None
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(f"{VARIABLE} must be an http or https URL, with no user name or password")
        self._url = url
        self.host = parts.hostname or ""
        self._starting = threading.Lock()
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
            with self._starting:
                if self._thread.ident is None:
                    self._thread.start()
                    atexit.register(self.finish)
            self._queue.put(json.dumps(body).encode())
        except (queue.Full, RuntimeError):
            diagnostics.warn("an approval was not announced", cause="the webhook is not keeping up")

    def finish(self) -> None:
        if self._thread.ident is not None:
            # The thread may still be loading httpx2, which must not use up the request's time.
            import_module("gatewright.gateway.system.http_post")
            self._queue.put(None)
            self._thread.join(EXIT_SECONDS)

    def _work(self) -> None:
        from gatewright.gateway.system.http_post import PostError, post

        for body in iter(self._queue.get, None):
            try:
                post(self._url, body, {"Content-Type": "application/json"}, timeout=TIMEOUT_SECONDS)
            except PostError as error:
                diagnostics.warn("an approval was not announced", cause=f"the webhook {error}")
