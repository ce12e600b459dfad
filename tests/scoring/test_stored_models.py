"""Tiny folders saved by release 0.1.0, beside the verdicts that they gave then."""

import json
import tarfile
from pathlib import Path

import pytest

import comity
from comity.training.export import to_model, to_network


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", ["plain", "adapted"])
def test_a_stored_model_gives_the_verdicts_that_it_gave(stored, name):
    model = comity.load(stored / name)
    for text, then in json.loads((stored / "verdicts.json").read_text())[name].items():
        now = model.score(text).to_dict()
        assert now["score"] == pytest.approx(then["score"], abs=1e-5), text
        assert now["attributes"] == pytest.approx(then["attributes"], abs=1e-5)
        assert now["spans"] == [pytest.approx(span, abs=1e-5) for span in then["spans"]]


def test_training_can_start_from_a_stored_model(stored):
    model = comity.load(stored / "plain")
    again = to_model(to_network(model), model.network.languages)
    tokens = model.network.tokenizer.encode(["you idiot", "thanks, zorblax"])
    then, now = (each.network.read(tokens, features=True) for each in (model, again))
    assert now.features == pytest.approx(then.features, abs=1e-2)
    assert again.network.word_logits(tokens) == pytest.approx(
        model.network.word_logits(tokens), abs=1e-2
    )
