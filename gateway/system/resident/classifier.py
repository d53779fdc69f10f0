"""The bundled model, as one copy that the gateways of a home share."""

import struct
from collections.abc import Sequence
from contextlib import closing

from gatewright.detectors import BundledClassifier, Classifier
from gatewright.gateway.system.resident.connection import Connection, connect

SECONDS = 20.0  # for one batch


class SharedClassifier:
    """If the resident process does not answer, this process loads the model itself."""

    bundled = True

    def __init__(self) -> None:
        self._own = BundledClassifier()

    @property
    def digest(self) -> str:
        return self._own.digest

    def logits(self, passages: Sequence[str]) -> list[float]:
        encoded = [passage.encode(errors="surrogatepass") for passage in passages]
        try:
            with closing(connect()) as connection:
                if connection.ask(b"classify", *encoded) == [self.digest.encode()]:
                    [packed] = connection.receive(SECONDS)
                    return list(struct.unpack(f"{len(passages)}d", packed))
        except OSError:
            pass
        return self._own.logits(passages)


def classify(classifier: Classifier, connection: Connection, passages: list[bytes]) -> None:
    """The resident process's side."""
    connection.send(classifier.digest.encode())
    logits = classifier.logits([passage.decode(errors="surrogatepass") for passage in passages])
    connection.send(struct.pack(f"{len(logits)}d", *logits))
