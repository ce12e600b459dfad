"""From a PyTorch network to a model, and from a model back to a network that can be trained."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from comity.model import Model
from comity.scoring import network as stored
from comity.scoring.folder import Contents, pack_arrays
from comity.scoring.language import ENGLISH, LanguageGuide
from comity.training.network import (
    CHANCE,
    FEW_WORDS,
    OVERALL_SAY,
    STRONGEST,
    WEAKEST,
    AbuseNetwork,
    Architecture,
)

_ONNX_GATES = [0, 3, 1, 2]  # PyTorch stacks input, forget, cell, output; ONNX puts output second.
_TORCH_GATES = [0, 2, 3, 1]


@torch.no_grad()
def to_model(
    network: AbuseNetwork,
    guide: LanguageGuide,
    *,
    languages: Sequence[str] = (ENGLISH,),
    threshold: float = 0.5,
) -> Model:
    """The model that scores as `network` does. `guide` must cover the network's vocabulary."""
    everything = torch.arange(len(network.vocabulary), device=network.head.weight.device)
    words = network.words(everything) + network.spelled(network.vocabulary)
    tables = stored.quantise("words", _array(words))
    if network.grams is not None:
        tables |= stored.quantise("grams", _array(network.grams.weight))
    architecture = asdict(network.architecture) | {"attributes": [*network.architecture.attributes]}
    files = {
        stored.GRAPH: _graph(network).SerializeToString(),
        stored.WORDS: "\n".join(network.vocabulary).encode(),
        stored.TABLES: pack_arrays(tables),
        stored.LANGUAGES: guide.pack(),
    }
    settings = {
        "threshold": threshold,
        "languages": list(languages),
        "network": architecture,
        "network_hash": stored.network_hash(Contents(architecture, files)),
    }
    return Model(Contents(settings, files))


@torch.no_grad()
def to_network(model: Model) -> AbuseNetwork:
    """A trainable copy of a model's network, without any head that was adapted on top of it."""
    source = model.network
    network = AbuseNetwork(Architecture(**source.contents.settings), source.tokenizer.vocabulary)
    graph = onnx.load_model_from_string(source.contents.files[stored.GRAPH]).graph
    saved = {t.name: torch.tensor(numpy_helper.to_array(t)) for t in graph.initializer}
    if network.grams is not None:
        network.grams.weight.copy_(torch.tensor(source.vectors.grams))
    own = torch.tensor(source.vectors.known) - network.spelled(network.vocabulary)
    network.words.load_state_dict({"weight": own})
    for side, lstm in enumerate([network.forward_lstm, network.backward_lstm]):
        values = [saved["W"][side], saved["R"][side], *saved["B"][side].chunk(2)]
        for weight, value in zip(lstm.parameters(), values, strict=True):
            weight.copy_(_reorder(value, _TORCH_GATES))
    if network.architecture.pooling == "peak":
        head = {"weight": saved["head_weight"].T, "bias": saved["head_bias"]}
        head |= {"overall.weight": saved["overall_weight"], "overall.bias": saved["overall_bias"]}
    else:
        halves = torch.tensor([-0.5, 0.5])
        head = {"weight": (saved["head_weight"] * halves).T, "bias": saved["head_bias"] * halves}
    head |= {name: weight for name, weight in saved.items() if name.startswith("hidden.")}
    network.head.load_state_dict(head)
    return network.eval()


def _graph(network: AbuseNetwork) -> onnx.ModelProto:
    """`vectors` [words, comments, width] to `logits`, `features` and `word_logits`."""
    architecture = network.architecture
    cells, outputs = architecture.cells, 1 + len(architecture.attributes)
    sides = [
        [_reorder(weight, _ONNX_GATES) for weight in lstm.parameters()]
        for lstm in (network.forward_lstm, network.backward_lstm)
    ]
    weight, bias = network.head.weight.data, network.head.bias.data
    if architecture.pooling == "last":
        weight, bias = weight[1:] - weight[:1], bias[1:] - bias[:1]
    constants = {
        "W": _array(torch.stack([side[0] for side in sides])),
        "R": _array(torch.stack([side[1] for side in sides])),
        "B": _array(torch.stack([torch.cat(side[2:]) for side in sides])),
        "head_weight": _array(weight.T),
        "head_bias": _array(bias),
        "join_words": np.array([0, 0, 2 * cells]),
    }
    node = helper.make_node
    nodes = [
        node(
            "LSTM",
            ["vectors", "W", "R", "B"],
            ["by_direction", "last_by_direction"],
            direction="bidirectional",
            hidden_size=cells,
        ),
        # ONNX Runtime finds maxima several times faster along a middle axis than along the first.
        node("Transpose", ["by_direction"], ["by_comment"], perm=[2, 0, 1, 3]),
        node("Reshape", ["by_comment", "join_words"], ["states"]),
        node("MatMul", ["states", "head_weight"], ["products"]),
        node("Add", ["products", "head_bias"], ["linear" if architecture.hidden else "at_words"]),
    ]
    if network.head.hidden is not None:
        weights = network.head.hidden.state_dict(prefix="hidden.")
        constants |= {name: _array(value) for name, value in weights.items()}
        nodes += [
            node("Transpose", ["hidden.0.weight"], ["inward"]),
            node("Transpose", ["hidden.2.weight"], ["outward"]),
            node("MatMul", ["states", "inward"], ["inputs"]),
            node("Add", ["inputs", "hidden.0.bias"], ["sums"]),
            node("Relu", ["sums"], ["units"]),
            node("MatMul", ["units", "outward"], ["bends"]),
            node("Add", ["linear", "bends"], ["at_words"]),
        ]
    nodes += [
        node("Transpose", ["at_words"], ["word_logits"], perm=[1, 0, 2]),
        node("ReduceMax", ["states"], ["maxima"], axes=[1], keepdims=0),
        node("ReduceMean", ["states"], ["means"], axes=[1], keepdims=0),
        node("Concat", ["maxima", "means"], ["features"], axis=1),
    ]
    if architecture.pooling == "peak":
        constants |= {
            "overall_weight": _array(network.head.overall.weight),
            "overall_bias": _array(network.head.overall.bias),
            "handicaps": _array(network.head.handicaps),
            "attribute_outputs": np.arange(1, outputs),
            "overall_say": np.array(OVERALL_SAY, np.float32),
            "few_words": np.array(FEW_WORDS, np.float32),
            "chance_factor": np.array(CHANCE, np.float32),
            "weakest_factor": np.array(WEAKEST, np.float32),
            "strongest_factor": np.array(STRONGEST, np.float32),
        }
        nodes += [
            node("ReduceMax", ["at_words"], ["peaks"], axes=[1], keepdims=0),
            node("Gather", ["peaks", "attribute_outputs"], ["attributes"], axis=1),
            node("Sub", ["peaks", "handicaps"], ["claims"]),
            node("ReduceMax", ["claims"], ["peak"], axes=[1]),
            node("Gemm", ["features", "overall_weight", "overall_bias"], ["overall"], transB=1),
            node("Mul", ["overall", "overall_say"], ["nudge"]),
            node("Shape", ["vectors"], ["word_count"], end=1),
            node("Cast", ["word_count"], ["length"], to=onnx.TensorProto.FLOAT),
            node("Add", ["length", "few_words"], ["padded"]),
            node("Div", ["padded", "few_words"], ["ratio"]),
            node("Log", ["ratio"], ["logarithm"]),
            node("Mul", ["logarithm", "chance_factor"], ["chance"]),
            node("Add", ["peak", "nudge"], ["nudged"]),
            node("Sub", ["nudged", "chance"], ["side"]),
            node("Sign", ["side"], ["sign"]),
            node("Mul", ["overall", "sign"], ["agreement"]),
            node("Softplus", ["agreement"], ["bent"]),
            node("Abs", ["side"], ["distance"]),
            node("Mul", ["distance", "weakest_factor"], ["weakest"]),
            node("Mul", ["distance", "strongest_factor"], ["strongest"]),
            node("Max", ["bent", "weakest"], ["raised"]),
            node("Min", ["raised", "strongest"], ["size"]),
            node("Mul", ["size", "sign"], ["abuse"]),
            node("Concat", ["abuse", "attributes"], ["logits"], axis=1),
        ]
    else:
        nodes += [
            node("Transpose", ["last_by_direction"], ["last_by_comment"], perm=[1, 0, 2]),
            node("Flatten", ["last_by_comment"], ["last"]),
            node("Gemm", ["last", "head_weight", "head_bias"], ["logits"]),
        ]
    graph = helper.make_graph(
        nodes,
        "comity",
        [_floats("vectors", "words", "comments", architecture.width)],
        [
            _floats("logits", "comments", outputs),
            _floats("features", "comments", 4 * cells),
            _floats("word_logits", "words", "comments", len(bias)),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _reorder(stacked: torch.Tensor, gates: list[int]) -> torch.Tensor:
    return stacked.unflatten(0, (4, -1))[gates].flatten(0, 1)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.detach().cpu().numpy())
