"""A classifier on another machine: `scan --listen`, or any server of the Open Inference Protocol."""

import hashlib
import http.client
import re
import socket
import ssl
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from urllib.parse import urlsplit

import msgspec

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.injection.inference_protocol import (
    BUNDLED_MODEL,
    INPUT,
    OUTPUT,
    Request,
    Response,
    Tensor,
    Wanted,
)

PATIENCE = 10.0  # seconds for one request, from looking up the host to the last byte

_MAX_BYTES = 1 << 20
_MODEL_PATH = re.compile(
    r"(?P<model>[!-~]*/v2/models/(?P<name>[\w.-]+)(/versions/[\w.-]+)?)(/infer)?", re.ASCII
)
_MEANINGS = {404: "has no such model", 503: "is overloaded", 504: "is overloaded"}


class RemoteClassifier:
    def __init__(self, url: str, patience: float = PATIENCE) -> None:
        """Contacts nothing. A URL with no path means the bundled model."""
        try:
            parts = urlsplit(url)
            self._host, self._port = (
                parts.hostname or "",
                parts.port or (443 if parts.scheme == "https" else 80),
            )
            path = _MODEL_PATH.fullmatch(parts.path.rstrip("/") or f"/v2/models/{BUNDLED_MODEL}")
        except ValueError:
            path = None
        # The URL is not quoted, as a wrong one may hold a password.
        if not path or parts.scheme not in ("http", "https") or not self._host or parts.query or "@" in url:
            raise ClassifierError("a classifier's URL is http(s)://HOST:PORT, perhaps with /v2/models/NAME")
        self.bundled = path["name"] == BUNDLED_MODEL
        self._url = f"{parts.scheme}://{parts.netloc}{path['model']}"
        self._path = f"{path['model']}/infer"
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._patience = patience

    @property
    def digest(self) -> str:
        return (
            bundled.calibration().digest if self.bundled else hashlib.sha256(self._url.encode()).hexdigest()
        )

    def logits(self, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        texts = [passage.encode(errors="replace").decode() for passage in passages]
        request = Request([Tensor[str](INPUT, [len(texts), 1], "BYTES", [*texts])], [Wanted(OUTPUT)])
        # What the service wrote is never repeated: these messages end up in receipts and before the model.
        status, body = self._post(msgspec.json.encode(request))
        if status != 200:
            raise self._failure(f"{_MEANINGS.get(status, 'refused the request')} (HTTP {status})")
        try:
            response = msgspec.json.decode(body, type=Response)
        except (ValueError, RecursionError):
            raise self._failure("did not answer in the Open Inference Protocol") from None
        logits = next((output.column() for output in response.outputs if output.name == OUTPUT), None)
        if logits is None or len(logits) != len(passages):
            raise self._failure(f"did not give one number in `{OUTPUT}` for each passage")
        # This gateway's thresholds hold only for the weights that they were measured on.
        if self.bundled and response.parameters and response.parameters.digest not in (None, self.digest):
            raise self._failure("has another release's model; run the same Gatewright on both sides")
        return logits

    def _post(self, body: bytes) -> tuple[int, bytes]:
        """In a thread, because a socket's timeout bounds neither a name lookup nor an answer that drips."""
        connection = self._connection()
        answer = Future[tuple[int, bytes]]()
        opened: list[socket.socket] = []

        def exchange() -> None:
            try:
                with closing(connection):
                    connection.connect()
                    opened.append(connection.sock)
                    if answer.cancelled():
                        return
                    connection.request("POST", self._path, body, {"Content-Type": "application/json"})
                    with connection.getresponse() as response:
                        answer.set_result((response.status, response.read(_MAX_BYTES)))
            except Exception as error:
                with suppress(InvalidStateError):  # nobody is waiting any more
                    answer.set_exception(error)

        threading.Thread(target=exchange, name="classifier-request", daemon=True).start()
        try:
            return answer.result(self._patience)
        except TimeoutError:
            answer.cancel()
            with suppress(OSError, IndexError):
                opened[0].shutdown(socket.SHUT_RDWR)  # ends the thread
            raise self._failure(f"did not answer within {self._patience:g} s") from None
        except Exception as error:
            raise self._failure(f"cannot be reached ({type(error).__name__})") from None

    def _connection(self) -> http.client.HTTPConnection:
        """Direct, whatever the proxy variables say: scanned text goes to the named host and no other."""
        if self._tls:
            return http.client.HTTPSConnection(
                self._host, self._port, timeout=self._patience, context=self._tls
            )
        return http.client.HTTPConnection(self._host, self._port, timeout=self._patience)

    def _failure(self, what: str) -> ClassifierError:
        return ClassifierError(f"the classifier at {self._url} {what}")
