"""Loads the model that the service runs."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.injection.custom import CustomClassifier
from gatewright.detectors.injection.inference_protocol import BUNDLED_MODEL
from gatewright.detectors.injection.transformer import Hardware, Transformer, require_cuda, wordpiece


class Model(NamedTuple):
    name: str
    digest: str
    logits: Callable[[list[str]], list[float]]


def load(custom: CustomClassifier | None, hardware: Hardware) -> Model:
    if custom:
        # With the digest in the name, a gateway's URL stops working when the weights change under it.
        name = f"custom-{custom.digest[:12]}"
        digest = custom.digest
        transformer = custom.load(hardware)
    else:
        graph = bundled.FOLDER / bundled.GRAPH
        tokenizer = wordpiece(bundled.FOLDER / bundled.VOCABULARY)
        transformer = Transformer(_for_gpu(graph) if hardware.cuda else graph, tokenizer, hardware=hardware)
        name = BUNDLED_MODEL
        digest = bundled.calibration().digest
    transformer.run(["A model that cannot run should fail now, not on the first request."])
    return Model(name, digest, lambda passages: transformer.run(passages)[:, 0].tolist())


def _for_gpu(int8: Path) -> bytes:
    require_cuda()
    try:
        from gatewright.detectors.injection.graph import half_precision
    except ImportError as error:
        raise ClassifierError(f"--device cuda needs {error.name}: install Gatewright's `gpu` extra") from None
    return half_precision(int8)
