import numpy as np
import pytest
import torch

import comity
from comity.scoring.network import ATTRIBUTES
from comity.text import Tokenizer
from comity.training.export import to_model, to_network
from comity.training.loop import Schedule, fit
from comity.training.network import AbuseNetwork, Architecture

built_in = comity.load()
VOCABULARY = built_in.network.tokenizer.vocabulary
TEXTS = ["you idiot", "thanks a lot, zorblax", "no", "what a stupid qwzx thing to say", "good work"]
TOKENS = Tokenizer(VOCABULARY).encode(TEXTS)
LABELS = torch.tensor([1.0, 0, 0, 1, 0])


def small_network(**options):
    torch.manual_seed(0)
    return AbuseNetwork(Architecture(width=8, cells=6, **options), VOCABULARY).eval()


@pytest.mark.parametrize(
    "options",
    [{"attributes": ATTRIBUTES, "hidden": 5}, {}, {"pooling": "last", "grams": False}],
    ids=str,
)
@torch.no_grad()
def test_export_agrees_with_pytorch_and_can_be_trained_again(options):
    network = small_network(**options)
    model = to_model(network, built_in.network.languages)
    readings = model.network.read(TOKENS, features=True)
    assert readings.logits == pytest.approx(network(TOKENS).numpy(), abs=2e-3)  # 8-bit tables
    again = to_network(model)
    assert readings.logits == pytest.approx(again(TOKENS).numpy(), abs=1e-5)
    features = again.states(again.vectors(TOKENS), TOKENS.lengths).features()
    assert readings.features == pytest.approx(features.numpy(), abs=1e-5)


@torch.no_grad()
def test_padding_moves_no_logit():
    network = small_network()
    alone = torch.cat([network(TOKENS.take(np.array([row]))) for row in range(len(TEXTS))])
    assert torch.allclose(network(TOKENS), alone, atol=1e-6)


class Memorising:
    fingerprint = "five texts"

    def __init__(self, dev_losses=None):
        self.network = small_network()
        self.dev_losses = dev_losses
        self.heads = []

    def batches(self, rng):
        return np.array_split(rng.permutation(len(TEXTS)), 2)

    def loss(self, rows):
        logits = self.network(TOKENS.take(rows))[:, 0]
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, LABELS[rows])

    def measure(self):
        self.heads.append(self.network.head.weight.clone())
        losses = self.dev_losses
        return {"dev_loss": losses.pop(0) if losses else self.loss(np.arange(5)).item()}


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    schedule = Schedule(epochs=6, learning_rate=0.05, anneal=True)
    unbroken, resumed = Memorising(), Memorising()
    history = fit(unbroken.network, unbroken, schedule, checkpoints=tmp_path)
    assert history[-1]["dev_loss"] < history[0]["dev_loss"]
    fit(resumed.network, resumed, schedule, checkpoints=tmp_path, resume_epoch=2)
    assert len(resumed.heads) == 4
    for name, weight in unbroken.network.state_dict().items():
        assert torch.equal(weight, resumed.network.state_dict()[name]), name
    resumed.fingerprint = "other texts"
    with pytest.raises(comity.InputError, match="other data or settings"):
        fit(resumed.network, resumed, schedule, checkpoints=tmp_path)


def test_early_stopping_keeps_the_best_epoch():
    task = Memorising(dev_losses=[3.0, 1.0, 2.0, 1.5, 0.0])
    assert len(fit(task.network, task, Schedule(patience=2))) == 4
    assert torch.equal(task.network.head.weight, task.heads[1])
