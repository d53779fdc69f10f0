"""Saves the trained transformer as an int8 ONNX graph, with its weights and its vocabulary."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from transformers import AutoTokenizer

from gatewright.detectors.injection import bundled, graph
from gatewright.detectors.training.encoder import Encoder
from gatewright.detectors.training.pretrained import BASE

EXIT_BELOW = -3.0  # a passage to which the early head gives a lower logit is read no further
MAX_WEIGHT = 63  # seven bits cannot overflow on processors without VNNI, so machines agree on scores
MAX_WORD_WEIGHT = 127
EXTERNAL_FROM = 64 << 10  # bytes. onnxruntime maps such weights, where it would copy those in the graph.


def save_vocabulary(folder: Path) -> None:
    ids = AutoTokenizer.from_pretrained(BASE).get_vocab()
    tokens = sorted(ids, key=ids.get)
    (folder / bundled.VOCABULARY).write_text("".join(f"{token}\n" for token in tokens), "utf-8")


def export(model: Encoder, folder: Path) -> None:
    weights: dict[str, NDArray[Any]] = {"exit_below": np.array(EXIT_BELOW, np.float32)}
    for name, tensor in model.state_dict().items():
        values = tensor.numpy()
        if name == "words":
            weights[name], weights[f"{name}.scale"] = _quantised(values, MAX_WORD_WEIGHT)
        elif name.startswith("layers.") and values.ndim == 2:
            rows, scales = _quantised(values, MAX_WEIGHT)
            weights[name] = rows.T
            weights[f"{name}.scale"] = scales.ravel()
        elif name.endswith("head.weight"):
            weights[name] = values.T
        else:
            weights[name] = values
    (folder / bundled.WEIGHTS).unlink(missing_ok=True)  # onnx would append to it
    onnx.save(
        graph.int8(weights),
        folder / bundled.GRAPH,
        save_as_external_data=True,
        location=bundled.WEIGHTS,
        size_threshold=EXTERNAL_FROM,
    )
    shutil.copymode(folder / bundled.GRAPH, folder / bundled.WEIGHTS)  # onnx makes it private


def _quantised(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and a scale for each row."""
    scales = (np.abs(matrix).max(axis=1, keepdims=True) / largest).astype(np.float32)
    return np.round(matrix / scales).astype(np.int8), scales
