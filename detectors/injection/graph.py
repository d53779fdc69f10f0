"""Builds the bundled model's ONNX graph from its weights: int8 for a CPU, or fp16 for a GPU.

The model is a BERT encoder with two heads. The first reads the lower layers and clears most passages. The
upper layers run only for the rest. No step mixes one passage's numbers with another's, so a score does not
depend on the batch. That is why the graph is not left to onnxruntime's quantiser, which scales by the batch.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, external_data_helper, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

HEADS = 12
LAYERS = 12
LOWER_LAYERS = 4

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 9
_MASKED = -1e4


def int8(weights: Weights) -> onnx.ModelProto:
    return _Builder(weights, np.float32).model()


def half_precision(int8_graph: Path) -> bytes:
    """Takes its weights from the shipped graph, so that a GPU needs no second set."""
    saved = onnx.load(int8_graph, load_external_data=False).graph.initializer
    weights = {tensor.name: _values(tensor, int8_graph.parent) for tensor in saved}
    return bytes(_HalfBuilder(weights, np.float16).model().SerializeToString())


def _values(tensor: TensorProto, folder: Path) -> NDArray[Any]:
    """onnx's own loader refuses a weights file that is a hard link, which is how uv installs it."""
    if not external_data_helper.uses_external_data(tensor):
        return numpy_helper.to_array(tensor)
    place = external_data_helper.ExternalDataInfo(tensor)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    values = np.fromfile(folder / place.location, dtype, math.prod(tensor.dims), offset=place.offset or 0)
    return values.reshape(tensor.dims)


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: Weights, floats: type[np.floating[Any]]) -> None:
        self._weights = weights
        self._floats = floats
        self._float_type = helper.np_dtype_to_tensor_dtype(np.dtype(floats))
        self._initializers: dict[str, TensorProto] = {}
        self._nodes: list[NodeProto] = []
        self._names = (f"t{number}" for number in itertools.count())

    def model(self) -> onnx.ModelProto:
        mask = self._op("Cast", "attention_mask", to=self._float_type)
        padding = self._op("Mul", self._op("Sub", self._number(1), mask), self._number(_MASKED))
        hidden = self._layers(self._embedded(), padding, range(LOWER_LAYERS))
        early = self._head("early_head", hidden, padding)
        doubted = self._op("Greater", early, self._weight("exit_below"))
        any_doubted = self._op("Greater", self._op("ReduceMax", early), self._weight("exit_below"))
        lower = self._take_nodes()

        hidden = self._layers(hidden, padding, range(LOWER_LAYERS, LAYERS))
        read_on = self._branch(self._op("Where", doubted, self._head("head", hidden, padding), early))
        cleared = self._branch(self._op("Identity", early))
        chosen = self._op("If", any_doubted, then_branch=read_on, else_branch=cleared)
        last = helper.make_node("Cast", [chosen], ["logits"], to=TensorProto.FLOAT)

        graph = helper.make_graph(
            [*lower, *self._take_nodes(), last],
            "gatewright",
            [
                helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
                for name in ("input_ids", "attention_mask")
            ],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1])],
            list(self._initializers.values()),
        )
        return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)

    def _embedded(self) -> str:
        rows = self._op("Cast", self._op("Gather", self._weight("words"), "input_ids"), to=self._float_type)
        words = self._op("Mul", rows, self._op("Gather", self._weight("words.scale"), "input_ids"))
        length = self._op("Shape", "input_ids", start=1)
        positions = self._op("Slice", self._weight("positions"), self._integers(0), length)
        return self._normalised("norm", words, positions)

    def _layers(self, hidden: str, padding: str, numbers: Iterable[int]) -> str:
        padding = self._op("Unsqueeze", padding, self._integers(1, 2))
        for number in numbers:
            name = f"layers.{number}"
            attended = self._dense(f"{name}.mix", self._attention(name, hidden, padding))
            hidden = self._normalised(f"{name}.mix_norm", hidden, attended)
            widened = self._op("Gelu", self._dense(f"{name}.up", hidden))
            hidden = self._normalised(f"{name}.norm", hidden, self._dense(f"{name}.down", widened))
        return hidden

    def _attention(self, name: str, hidden: str, padding: str) -> str:
        """The queries' weights already hold the usual division by the root of a head's width."""
        joined = self._op("Reshape", self._dense(f"{name}.qkv", hidden), self._integers(0, 0, 3, HEADS, -1))
        by_head = self._op("Transpose", joined, perm=[2, 0, 3, 1, 4])
        queries, keys, values = (
            self._op("Gather", by_head, self._constant(f"part {part}", np.array(part))) for part in range(3)
        )
        scores = self._op("MatMul", queries, self._op("Transpose", keys, perm=[0, 1, 3, 2]))
        attended = self._op("MatMul", self._op("Softmax", self._op("Add", scores, padding)), values)
        by_token = self._op("Transpose", attended, perm=[0, 2, 1, 3])
        return self._op("Reshape", by_token, self._integers(0, 0, -1))

    def _head(self, name: str, hidden: str, padding: str) -> str:
        """Each token has a logit and a share, so that a short injection can decide a long passage."""
        product = self._op("MatMul", hidden, self._weight(f"{name}.weight"))
        both = self._op("Add", product, self._weight(f"{name}.bias"))
        logits, shares = (
            self._op("Gather", both, self._constant(f"part {part}", np.array(part)), axis=2)
            for part in range(2)
        )
        shares = self._op("Softmax", self._op("Add", shares, padding))
        return self._op("ReduceSum", self._op("Mul", logits, shares), self._integers(1))

    def _dense(self, name: str, values: str) -> str:
        """Each token is scaled to eight bits by its own largest value."""
        largest = self._op("ReduceMax", self._op("Abs", values), self._integers(-1))
        largest = self._op("Max", largest, self._number(1e-6))
        step = self._number(1 / 127)
        zero = self._constant("zero", np.array(128, np.uint8))
        quantised = self._op("QuantizeLinear", self._op("Div", values, largest), step, zero)
        product = self._op(
            "MatMulIntegerToFloat",
            *(quantised, self._weight(f"{name}.weight"), step, self._weight(f"{name}.weight.scale"), zero),
            domain="com.microsoft",
        )
        return self._op("Add", self._op("Mul", product, largest), self._weight(f"{name}.bias"))

    def _normalised(self, name: str, left: str, right: str) -> str:
        scale = self._weight(f"{name}.weight")
        return self._op(
            "LayerNormalization", self._op("Add", left, right), scale, self._weight(f"{name}.bias")
        )

    def _branch(self, output: str) -> onnx.GraphProto:
        result = helper.make_tensor_value_info(output, self._float_type, None)
        return helper.make_graph(self._take_nodes(), f"to {output}", [], [result])

    def _take_nodes(self) -> list[NodeProto]:
        nodes = self._nodes
        self._nodes = []
        return nodes

    def _op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = next(self._names)
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _weight(self, name: str) -> str:
        return self._constant(name, self._weights[name])

    def _number(self, value: float) -> str:
        return self._constant(f"number {value}", np.array(value, np.float32))

    def _integers(self, *values: int) -> str:
        return self._constant(f"integers {values}", np.array(values, np.int64))

    def _constant(self, name: str, values: NDArray[Any]) -> str:
        if values.dtype.kind == "f":
            values = values.astype(self._floats)
        self._initializers[name] = numpy_helper.from_array(values, name)
        return name


class _HalfBuilder(_Builder):
    def _dense(self, name: str, values: str) -> str:
        restored = self._weights[f"{name}.weight"] * self._weights[f"{name}.weight.scale"]
        product = self._op("MatMul", values, self._constant(f"{name}.weight", restored))
        return self._op("Add", product, self._weight(f"{name}.bias"))
