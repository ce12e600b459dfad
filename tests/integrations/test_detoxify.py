import math

import pytest

import comity
from comity.integrations.detoxify import Detoxify

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
ORIGINAL = ["toxicity", "severe_toxicity", "obscene", "threat", "insult", "identity_attack"]


def test_a_string_gives_floats_under_detoxifys_keys():
    result = Detoxify("original").predict(RUDE)
    verdict = comity.load().score(RUDE)
    assert list(result) == ORIGINAL
    assert result == {"toxicity": verdict.score, **verdict.attributes}


def test_a_list_gives_lists_in_order_and_a_list_of_one_gives_floats():
    model = Detoxify(model_type="original-small", device="cpu")
    rude, kind = model.predict([RUDE, KIND])["toxicity"]
    assert rude > 0.5 > kind
    assert model.predict([RUDE]) == model.predict(RUDE)
    assert model.predict([]) == {name: [] for name in ORIGINAL}


def test_what_the_model_cant_know_is_nan():
    model = Detoxify("multilingual")
    assert model.class_names[3:] == ["identity_attack", "insult", "threat", "sexual_explicit"]
    assert math.isnan(model.predict(RUDE)["sexual_explicit"])
    russian = "Это очень интересная статья, спасибо автору за работу"
    assert all(map(math.isnan, model.predict(russian).values()))
    assert [math.isnan(s) for s in model.predict([russian, KIND])["toxicity"]] == [True, False]


def test_a_checkpoint_is_a_model_folder(tmp_path):
    comity.load().with_threshold(0.7).save(tmp_path / "ours")
    assert Detoxify(checkpoint=tmp_path / "ours").model.threshold == 0.7


def test_an_unknown_model_type_is_a_key_error():
    with pytest.raises(KeyError, match="original"):
        Detoxify("large")
