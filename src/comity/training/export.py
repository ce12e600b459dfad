"""From a PyTorch network to a model, and from a model back to a network that can be trained."""

from collections.abc import Sequence
from dataclasses import asdict

import onnx
import torch
from onnx import numpy_helper

from comity.model import Model
from comity.scoring import network as stored
from comity.scoring.folder import Contents, pack_arrays
from comity.scoring.language import ENGLISH, LanguageGuide
from comity.training.graph import TORCH_GATES, reorder, to_array, to_graph
from comity.training.network import AbuseNetwork, Architecture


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
    tables = stored.quantise("words", to_array(words))
    if network.grams is not None:
        tables |= stored.quantise("grams", to_array(network.grams.weight))
    architecture = asdict(network.architecture) | {"attributes": [*network.architecture.attributes]}
    files = {
        stored.GRAPH: to_graph(network).SerializeToString(),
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
            weight.copy_(reorder(value, TORCH_GATES))
    if network.architecture.pooling == "peak":
        head = {"weight": saved["head_weight"].T, "bias": saved["head_bias"]}
        head |= {"overall.weight": saved["overall_weight"], "overall.bias": saved["overall_bias"]}
    else:
        halves = torch.tensor([-0.5, 0.5])
        head = {"weight": (saved["head_weight"] * halves).T, "bias": saved["head_bias"] * halves}
    head |= {name: weight for name, weight in saved.items() if name.startswith("hidden.")}
    network.head.load_state_dict(head)
    return network.eval()
