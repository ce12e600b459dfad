"""A network's LSTMs and heads as an ONNX graph.

The inputs are `vectors` [words, comments, width], each comment's `lengths`, and `picks`
[comments, words, 2]: the rows of the LSTM's flattened output that hold each word's two states.
Past a comment's end they repeat its last word, so that padding changes no maximum.

The outputs are `logits`, `features` and `word_logits`. Every node costs each call a microsecond or
two, so the handicaps for each length are looked up in a table.
"""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

from comity.training.network import OVERALL_SAY, STRONGEST, WEAKEST, AbuseNetwork, chance

# PyTorch stacks input, forget, cell, output; ONNX puts output second.
_ONNX_GATES, TORCH_GATES = [0, 3, 1, 2], [0, 2, 3, 1]

Part = tuple[list[onnx.NodeProto], dict[str, torch.Tensor]]  # nodes, and their constants


def to_graph(network: AbuseNetwork) -> onnx.ModelProto:
    architecture = network.architecture
    pooling = _peak if architecture.pooling == "peak" else _last
    parts = [part(network) for part in (_states, _word_logits, pooling)]
    constants = {name: value for _, own in parts for name, value in own.items()}
    info = helper.make_tensor_value_info
    graph = helper.make_graph(
        [each for nodes, _ in parts for each in nodes],
        "comity",
        [
            info("vectors", TensorProto.FLOAT, ["words", "comments", architecture.width]),
            info("lengths", TensorProto.INT32, ["comments"]),
            info("picks", TensorProto.INT64, ["comments", "words", 2]),
        ],
        [
            info("logits", TensorProto.FLOAT, ["comments", 1 + len(architecture.attributes)]),
            info("features", TensorProto.FLOAT, ["comments", 4 * architecture.cells]),
            info("word_logits", TensorProto.FLOAT, ["words", "comments", "outputs"]),
        ],
        [numpy_helper.from_array(to_array(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def reorder(stacked: torch.Tensor, gates: list[int]) -> torch.Tensor:
    return stacked.unflatten(0, (4, -1))[gates].flatten(0, 1)


def to_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().contiguous().numpy()


def _states(network: AbuseNetwork) -> Part:
    """`states` [comments, words, 2 * cells], and `features`: their maxima, then their means."""
    cells = network.architecture.cells
    sides = [
        [reorder(weight, _ONNX_GATES) for weight in lstm.parameters()]
        for lstm in (network.forward_lstm, network.backward_lstm)
    ]
    nodes = [
        node(
            "LSTM",
            ["vectors", "W", "R", "B", "lengths"],
            ["by_direction", "last_by_direction"],
            direction="bidirectional",
            hidden_size=cells,
        ),
        node("Reshape", ["by_direction", "halves_shape"], ["halves"]),
        node("Gather", ["halves", "picks"], ["by_comment"]),
        node("Reshape", ["by_comment", "states_shape"], ["states"]),
        node("ReduceMax", ["states"], ["maxima"], axes=[1], keepdims=0),
        # The LSTM leaves zeros past a comment's end.
        node("ReduceSum", ["by_direction", "first_axis"], ["sums_by_direction"], keepdims=0),
        node("Transpose", ["sums_by_direction"], ["sums_by_comment"], perm=[1, 0, 2]),
        node("Flatten", ["sums_by_comment"], ["sums"]),
        node("Cast", ["lengths"], ["counts"], to=TensorProto.FLOAT),
        node("Unsqueeze", ["counts", "second_axis"], ["count"]),
        node("Div", ["sums", "count"], ["means"]),
        node("Concat", ["maxima", "means"], ["features"], axis=1),
    ]
    return nodes, {
        "W": torch.stack([side[0] for side in sides]),
        "R": torch.stack([side[1] for side in sides]),
        "B": torch.stack([torch.cat(side[2:]) for side in sides]),
        "halves_shape": torch.tensor([-1, cells]),
        "states_shape": torch.tensor([0, 0, 2 * cells]),
        "first_axis": torch.tensor([0]),
        "second_axis": torch.tensor([1]),
    }


def _word_logits(network: AbuseNetwork) -> Part:
    """The head at every word: `at_words` [comments, words, outputs], and `word_logits`."""
    head = network.head
    weight, bias = head.weight.data, head.bias.data
    if network.architecture.pooling == "last":
        weight, bias = weight[1:] - weight[:1], bias[1:] - bias[:1]
    constants = {
        "head_weight": weight.T,
        "head_bias": bias,
        "rows_shape": torch.tensor([-1, head.in_features]),
        "output_count": torch.tensor([len(bias)]),
    }
    nodes = [
        node("Reshape", ["states", "rows_shape"], ["rows"]),
        node("Gemm", ["rows", "head_weight", "head_bias"], ["linear"]),
    ]
    if head.hidden is not None:
        constants |= head.hidden.state_dict(prefix="hidden.")
        nodes += [
            node("Gemm", ["rows", "hidden.0.weight", "hidden.0.bias"], ["inputs"], transB=1),
            node("Relu", ["inputs"], ["units"]),
            node("Gemm", ["units", "hidden.2.weight", "linear"], ["bent_rows"], transB=1),
        ]
    nodes += [
        node("Shape", ["states"], ["batch_shape"], end=2),
        node("Concat", ["batch_shape", "output_count"], ["at_words_shape"], axis=0),
        node("Reshape", [nodes[-1].output[0], "at_words_shape"], ["at_words"]),
        node("Transpose", ["at_words"], ["word_logits"], perm=[1, 0, 2]),
    ]
    return nodes, constants


def _peak(network: AbuseNetwork) -> Part:
    """`logits`, as `AbuseNetwork.logits` gives them with `peak` pooling."""
    head = network.head
    every_length = torch.arange(network.architecture.passage_words + 1)[:, None]
    nodes = [
        node("ReduceMax", ["at_words"], ["peaks"], axes=[1], keepdims=0),
        node("Gather", ["peaks", "attribute_outputs"], ["attributes"], axis=1),
        node("Gather", ["handicaps", "lengths"], ["handicap"]),
        node("Sub", ["peaks", "handicap"], ["claims"]),
        node("ReduceMax", ["claims"], ["peak"], axes=[1]),
        node("Gemm", ["features", "overall_weight", "overall_bias"], ["overall"], transB=1),
        node("Gemm", ["overall", "overall_say", "peak"], ["side"]),
        node("Sign", ["side"], ["sign"]),
        node("Mul", ["overall", "sign"], ["agreement"]),
        node("Softplus", ["agreement"], ["size"]),
        node("Abs", ["side"], ["distance"]),
        node("Div", ["size", "distance"], ["multiple"]),
        node("Clip", ["multiple", "weakest", "strongest"], ["bounded"]),
        node("Mul", ["side", "bounded"], ["abuse"]),
        node("Concat", ["abuse", "attributes"], ["logits"], axis=1),
    ]
    return nodes, {
        "attribute_outputs": torch.arange(1, head.out_features - 1),
        "handicaps": head.handicaps.cpu() + chance(every_length),
        "overall_weight": head.overall.weight,
        "overall_bias": head.overall.bias,
        "overall_say": torch.tensor([[OVERALL_SAY]]),
        "weakest": torch.tensor(WEAKEST),
        "strongest": torch.tensor(STRONGEST),
    }


def _last(_: AbuseNetwork) -> Part:
    """`logits`, from where each direction ends."""
    nodes = [
        node("Transpose", ["last_by_direction"], ["last_by_comment"], perm=[1, 0, 2]),
        node("Flatten", ["last_by_comment"], ["last"]),
        node("Gemm", ["last", "head_weight", "head_bias"], ["logits"]),
    ]
    return nodes, {}
