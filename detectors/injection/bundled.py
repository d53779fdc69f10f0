"""The model that ships with Gatewright. `docs/scanning.md` describes it."""

import functools
import hashlib
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from gatewright.detectors.finding import Channel
from gatewright.detectors.injection.screen import Screen, Weights

if TYPE_CHECKING:
    from gatewright.detectors.injection.transformer import Transformer

FOLDER = Path(__file__).with_name("model")
GRAPH = "encoder.onnx"
WEIGHTS = "encoder.weights"
VOCABULARY = "vocabulary.txt"
SCREEN = "screen.msgpack"
CALIBRATION = "calibration.json"

MAX_REMEMBERED = 1 << 15
LONG_TEXT = 3000  # characters
SLACK, MAX_SLACK = 1.0, 2.0  # by which the floor drops for each halving of that, and in all
SHORT_TEXT = 1000  # characters
RISE, MAX_RISE = 1.25, 5.5  # by which the threshold rises for each doubling of that, and in all
NEAR_MISS_MARGIN = 0.5  # under a short text's threshold, whatever the text's length


class Calibration(msgspec.Struct, frozen=True):
    """The bundled model's thresholds, as training wrote them."""

    digest: str  # of the other four files and the numbers below
    offsets: tuple[float, ...]
    floors: dict[Channel, float]  # the screen's score from which a passage goes to the transformer
    thresholds: dict[Channel, float]  # the logit from which a passage of a short text is an injection

    def floor(self, channel: Channel, length: int) -> float:
        """The lowest screen score that sends a passage to the transformer.

        A short text has few windows, so more of them can be afforded.
        """
        if channel == "description" or length >= LONG_TEXT:
            return self.floors[channel]
        return self.floors[channel] - min(MAX_SLACK, SLACK * math.log2(LONG_TEXT / (length + 1)))


def rise(length: int) -> float:
    """What is added to the threshold, since a longer text has more chances to raise a false alarm."""
    return min(MAX_RISE, RISE * math.log2(max(length, SHORT_TEXT) / SHORT_TEXT))


def digest_of(folder: Path, calibration: Calibration) -> str:
    numbers = msgspec.json.encode(msgspec.structs.replace(calibration, digest=""))
    files = [(folder / name).read_bytes() for name in (GRAPH, WEIGHTS, VOCABULARY, SCREEN)]
    return "sha256:" + hashlib.sha256(b"".join([*files, numbers])).hexdigest()


@functools.cache
def calibration() -> Calibration:
    return msgspec.json.decode((FOLDER / CALIBRATION).read_bytes(), type=Calibration)


@functools.cache
def screen() -> Screen:
    return Screen(Weights.load(FOLDER / SCREEN), calibration().offsets)


class BundledClassifier:
    bundled = True

    def __init__(self, folder: Path = FOLDER) -> None:
        self._folder = folder
        self._loading = threading.Lock()
        self._transformer: Transformer | None = None
        self._known: dict[bytes, float] = {}

    @property
    def digest(self) -> str:
        return calibration().digest

    def logits(self, passages: Sequence[str]) -> list[float]:
        with self._loading:
            if self._transformer is None:
                from gatewright.detectors.injection.transformer import Transformer, wordpiece

                graph = self._folder / GRAPH
                self._transformer = Transformer(graph, wordpiece(self._folder / VOCABULARY))
        # One core gains nothing from a batch, in which one doubtful passage keeps all from leaving early.
        return [self._logit(self._transformer, passage) for passage in passages]

    def _logit(self, transformer: "Transformer", passage: str) -> float:
        """Agents read the same files again and again, so scores are remembered, by digest."""
        key = hashlib.sha256(passage.encode(errors="surrogatepass")).digest()
        logit = self._known.get(key)
        if logit is None:
            logit = float(transformer.run([passage])[0, 0])
            if len(self._known) >= MAX_REMEMBERED:
                self._known.clear()
            self._known[key] = logit
        return logit
