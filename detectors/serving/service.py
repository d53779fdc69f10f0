"""Runs the service on a socket."""

import socket

import uvicorn

from gatewright.detectors.injection.custom import CustomClassifier
from gatewright.detectors.injection.transformer import Hardware
from gatewright.detectors.serving import model
from gatewright.detectors.serving.app import application
from gatewright.detectors.serving.batcher import Limits

MAX_CONNECTIONS = 512


class ClassifierService:
    def __init__(self, custom: CustomClassifier | None = None, *, cuda: bool = False) -> None:
        """Loads the bundled model, or `custom`, and tries it once."""
        self._model = model.load(custom, Hardware(cuda, threads=0))
        # One doubtful passage keeps its whole batch from leaving early, which only a GPU can afford.
        self.limits = Limits() if custom or cuda else Limits(batch=1)
        self.path = f"/v2/models/{self._model.name}"

    def serve(self, listener: socket.socket) -> None:
        """Serves until SIGINT or SIGTERM, and then answers the requests in hand."""
        config = uvicorn.Config(
            application(self._model, self.limits),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=round(self.limits.deadline) + 1,
        )
        uvicorn.Server(config).run([listener])
