"""Rewrites an ONNX graph's dense layers to int8, with a scale for each token.

ONNX Runtime's own dynamic quantisation gives a whole input one scale. A few tokens have activations far larger than
the rest, which then round to nothing: DeBERTa's probabilities move by 0.25 on average, against 0.04 scaled by token.
"""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, numpy_helper
from onnx.helper import make_node, make_opsetid

# Seven bits, because processors without VNNI add pairs of products in 16 bits and eight would overflow.
WEIGHT_LIMIT = 63
_RUNTIME_OPS = "com.microsoft"
_FLOOR = "token_peak_floor"


def quantize(model: onnx.ModelProto) -> None:
    graph = model.graph
    matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    nodes: list[NodeProto] = []
    scaled: set[str] = set()
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in matrices:
            nodes.append(NodeProto.FromString(node.SerializeToString()))
            continue
        activations, weights = node.input
        if activations not in scaled:
            scaled.add(activations)
            nodes += _scale_tokens(activations)
        graph.initializer.extend(_int8(matrices[weights], node.output[0]))
        nodes += _int8_product(activations, node.output[0])

    del graph.node[:]
    graph.node.extend(nodes)
    graph.initializer.append(numpy_helper.from_array(np.array(1e-9, np.float32), _FLOOR))
    used = {name for node in nodes for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    if all(opset.domain != _RUNTIME_OPS for opset in model.opset_import):
        model.opset_import.append(make_opsetid(_RUNTIME_OPS, 1))


def _scale_tokens(name: str) -> list[NodeProto]:
    return [
        make_node("Abs", [name], [f"{name}/abs"]),
        make_node("ReduceMax", [f"{name}/abs"], [f"{name}/max"], axes=[-1]),
        make_node("Max", [f"{name}/max", _FLOOR], [f"{name}/peak"]),
        make_node("Div", [name, f"{name}/peak"], [f"{name}/unit"]),
    ]


def _int8(tensor: TensorProto, name: str) -> list[TensorProto]:
    weights = numpy_helper.to_array(tensor)
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / WEIGHT_LIMIT
    return [
        numpy_helper.from_array(np.round(weights / scales).astype(np.int8), f"{name}/weights"),
        numpy_helper.from_array(scales.astype(np.float32), f"{name}/scales"),
    ]


def _int8_product(activations: str, output: str) -> list[NodeProto]:
    inputs = [f"{activations}/unit", f"{output}/weights", f"{output}/scales"]
    return [
        make_node("DynamicQuantizeMatMul", inputs, [f"{output}/unscaled"], domain=_RUNTIME_OPS),
        make_node("Mul", [f"{output}/unscaled", f"{activations}/peak"], [output]),
    ]
