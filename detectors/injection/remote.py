"""A classifier on another machine: `scan --listen`, or any server of the Open Inference Protocol."""

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import msgspec

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.injection.inference_protocol import (
    BUNDLED_MODEL,
    INPUT,
    OUTPUT,
    Request,
    RequestedOutput,
    Response,
    Tensor,
)

TIMEOUT_SECONDS = 10.0  # for one request, from looking up the host to the last byte

_MODEL_PATH = re.compile(
    r"(?P<model>[!-~]*/v2/models/(?P<name>[\w.-]+)(/versions/[\w.-]+)?)(/infer)?", re.ASCII
)
_STATUS_MEANINGS = {404: "has no such model", 503: "is overloaded", 504: "is overloaded"}


class RemoteClassifier:
    def __init__(self, url: str, timeout: float = TIMEOUT_SECONDS) -> None:
        """Contacts nothing. A URL with no path means the bundled model."""
        try:
            parts = urlsplit(url)
            _ = parts.port  # raises ValueError unless it is a port
            path = _MODEL_PATH.fullmatch(parts.path.rstrip("/") or f"/v2/models/{BUNDLED_MODEL}")
        except ValueError:
            path = None
        # The URL is not quoted, as a wrong one may hold a password.
        if (
            not path
            or parts.scheme not in ("http", "https")
            or not parts.hostname
            or parts.query
            or "@" in url
        ):
            raise ClassifierError("a classifier's URL is http(s)://HOST:PORT, perhaps with /v2/models/NAME")
        self.bundled = path["name"] == BUNDLED_MODEL
        self._url = f"{parts.scheme}://{parts.netloc}{path['model']}"
        self._timeout = timeout

    @property
    def digest(self) -> str:
        if self.bundled:
            return bundled.calibration().digest
        return hashlib.sha256(self._url.encode()).hexdigest()

    def logits(self, passages: Sequence[str]) -> list[float]:
        if not passages:
            return []
        texts = [passage.encode(errors="replace").decode() for passage in passages]
        request = Request([Tensor[str](INPUT, [len(texts), 1], "BYTES", [*texts])], [RequestedOutput(OUTPUT)])
        # What the service wrote is never repeated: these messages end up in receipts and before the model.
        status, body = self._post(msgspec.json.encode(request))
        if status != 200:
            raise self._failure(f"{_STATUS_MEANINGS.get(status, 'refused the request')} (HTTP {status})")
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
        from gatewright.detectors.injection.http_exchange import Exchange, cause_name  # loads httpx2

        try:
            return Exchange(f"{self._url}/infer", body, self._timeout).result()
        except TimeoutError:
            raise self._failure(f"did not answer within {self._timeout:g} s") from None
        except Exception as error:
            raise self._failure(f"cannot be reached ({cause_name(error)})") from None

    def _failure(self, what: str) -> ClassifierError:
        return ClassifierError(f"the classifier at {self._url} {what}")
