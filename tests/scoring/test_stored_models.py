"""Tiny folders of each format, beside the verdicts that they gave when they were saved."""

import json
import tarfile
from pathlib import Path

import pytest

import comity
from comity.scoring.folder import FORMAT_VERSION
from comity.training.export import to_model, to_network


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", ["plain", "adapted", "paper"])
def test_a_stored_model_gives_the_verdicts_that_it_gave(stored, name, tmp_path):
    model = comity.load(stored / name)
    model.save(tmp_path)
    verdicts = json.loads((stored / "verdicts.json").read_text())[name]
    found = [*map(model.score, verdicts), *comity.load(tmp_path).score_many(verdicts)]
    for verdict, then in zip(found, [*verdicts.values()] * 2, strict=True):
        now = verdict.to_dict()
        assert now["score"] == pytest.approx(then["score"], abs=1e-5)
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
