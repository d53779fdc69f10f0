"""The bundled graph with its weights left in the file, which saves half of the model's memory.

Given a whole graph, onnxruntime holds the weights twice while it loads, and the allocator keeps much of that.
So the outline only points to each large matrix. The table of word vectors, which is half of the file, becomes
an input: a passage needs a few dozen of its 30,000 rows, and those are read for it.
"""

import os
import weakref
from mmap import ACCESS_READ, mmap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.injection.protobuf import Field, encoded, fields, varint

TABLE = "body.embeddings.word_embeddings.weight_quantized"
LARGE = 64 << 10  # bytes

# From onnx.proto: the fields of ModelProto, of GraphProto and of TensorProto, and two values.
_GRAPH = 7
_INITIALIZER = 5
_INPUT = 11
_VALUE_INFO = 13
_DIMS = 1
_NAME = 8
_RAW_DATA = 9
_EXTERNAL_DATA = 13
_DATA_LOCATION = 14
_EXTERNAL = 1
_UINT8 = 2


class Outline:
    def __init__(self, graph: Path) -> None:
        self.path = graph.resolve()  # onnxruntime follows no link out of the folder
        self._start = self._width = 0  # of the table
        try:
            self._file = os.open(self.path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._file)
            with mmap(self._file, 0, access=ACCESS_READ) as data:
                self.graph = b"".join(self._of_model(data, f) for f in fields(data, slice(0, len(data))))
            if not self._width:
                raise ValueError("it has no table of word vectors")
        except (OSError, ValueError, LookupError) as error:
            raise ClassifierError(f"cannot load {graph}: {error}. Install Gatewright again.") from None

    def inputs(self, ids: NDArray[np.int64]) -> dict[str, NDArray[np.generic]]:
        """A table of only these tokens' vectors, and their places in it."""
        starts = (self._start + ids.ravel() * self._width).tolist()
        rows = b"".join([os.pread(self._file, self._width, start) for start in starts])
        return {
            TABLE: np.frombuffer(rows, np.uint8).reshape(ids.size, self._width),
            "input_ids": np.arange(ids.size, dtype=np.int64).reshape(ids.shape),
        }

    def _of_model(self, data: mmap, field: Field) -> bytes:
        if field.number != _GRAPH:
            return data[field.whole]
        return encoded(_GRAPH, b"".join(self._of_graph(data, each) for each in fields(data, field.value)))

    def _of_graph(self, data: mmap, field: Field) -> bytes:
        if field.number == _VALUE_INFO and data[next(fields(data, field.value)).value] == TABLE.encode():
            return b""  # it says how many rows there are
        if field.number != _INITIALIZER or field.value.stop - field.value.start < LARGE:
            return data[field.whole]
        parts = list(fields(data, field.value))
        last = {part.number: part.value for part in parts}
        weights = last[_RAW_DATA]
        if data[last[_NAME]] == TABLE.encode():
            self._start, self._width = weights.start, varint(data, last[_DIMS].start)[0]
            return encoded(_INPUT, _table_input(self._width))
        kept = b"".join(data[part.whole] for part in parts if part.number != _RAW_DATA)
        return encoded(_INITIALIZER, kept + _pointer(self.path, weights))


def _table_input(width: int) -> bytes:
    """A ValueInfoProto: the name, and the type of a tensor of bytes with any number of rows."""
    shape = encoded(1, encoded(2, b"rows")) + encoded(1, encoded(1, width))
    return encoded(1, TABLE.encode()) + encoded(2, encoded(1, encoded(1, _UINT8) + encoded(2, shape)))


def _pointer(path: Path, weights: slice) -> bytes:
    place = {"location": path.name, "offset": weights.start, "length": weights.stop - weights.start}
    entries = (encoded(1, key.encode()) + encoded(2, str(value).encode()) for key, value in place.items())
    return b"".join(encoded(_EXTERNAL_DATA, entry) for entry in entries) + encoded(_DATA_LOCATION, _EXTERNAL)
