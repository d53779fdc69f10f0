"""Derives a half-precision graph from an int8 one, so that a GPU needs no second set of weights."""

import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16

from gatewright.detectors.injection.classifier import ClassifierError

_QUANTISED = {"DynamicQuantizeLinear", "MatMulInteger", "DequantizeLinear"}


def half_precision(int8: Path) -> bytes:
    """`int8` is what onnxruntime's `quantize_dynamic` wrote. Inputs and outputs keep their types."""
    model = onnx.load(int8)
    _Dequantiser(model.graph).rewrite()
    left = _QUANTISED & {node.op_type for node in model.graph.node}
    if left:
        raise ClassifierError(f"cannot make an fp16 graph of {int8}: {min(left)} is used in an unknown way")
    with warnings.catch_warnings(action="ignore"):  # one for each weight too small for fp16
        return bytes(convert_float_to_float16(model, keep_io_types=True).SerializeToString())


class _Dequantiser:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}

    def rewrite(self) -> None:
        nodes = [self._product(node) or self._lookup(node) or node for node in self._graph.node]
        needed = {output.name for output in self._graph.output}
        kept = []
        for node in reversed(nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                kept.append(node)
        weights = [tensor for name, tensor in self._weights.items() if name in needed]
        graph = self._graph
        graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, weights))

    def _product(self, node: NodeProto) -> NodeProto | None:
        """Cast(MatMulInteger(quantised x, w)) * (x's scale * w's scale) becomes MatMul(x, w)."""
        cast = self._maker(node.input[0], "Cast") if node.op_type == "Mul" else None
        product = cast and self._maker(cast.input[0], "MatMulInteger")
        quantiser = product and self._maker(product.input[0], "DynamicQuantizeLinear")
        scales = quantiser and self._maker(node.input[1], "Mul")
        if not (product and quantiser and scales):
            return None
        weight = self._restored(product.input[1], scales.input[1], product.input[3])
        return helper.make_node("MatMul", [quantiser.input[0], weight], node.output, node.name)

    def _lookup(self, node: NodeProto) -> NodeProto | None:
        """DequantizeLinear(Gather(table, ids)) becomes Gather(table, ids)."""
        gather = self._maker(node.input[0], "Gather") if node.op_type == "DequantizeLinear" else None
        if not gather:
            return None
        table = self._restored(gather.input[0], node.input[1], node.input[2])
        lookup = helper.make_node("Gather", [table, gather.input[1]], node.output, gather.name)
        lookup.attribute.extend(gather.attribute)
        return lookup

    def _maker(self, name: str, operator: str) -> NodeProto | None:
        node = self._makers.get(name)
        return node if node and node.op_type == operator else None

    def _restored(self, weight: str, scale: str, zero: str) -> str:
        values, scales, zeros = (
            numpy_helper.to_array(self._weights[name]).astype(np.float32) for name in (weight, scale, zero)
        )
        name = f"{weight}_restored"
        self._weights[name] = numpy_helper.from_array((values - zeros) * scales, name)
        return name
