import logging
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

import comity
from comity.evaluation.metrics import auc, confusion

_GERMAN_WORDS = """
ich wir heute gestern nicht und aber sehr schön wirklich möchte können Straße Wetter Zeitung
gehen kommen haben wieder vielleicht zusammen natürlich zwischen Freunde deshalb schon
"""
GERMAN = _GERMAN_WORDS.split()


def test_learns_the_communitys_words(built_in, ours, community):
    texts, labels = community.decisions(seed=50)
    assert auc(labels, built_in.score_many(texts).scores) < 0.9
    assert confusion(labels, ours.score_many(texts).flagged).macro_f1 > 0.95


def test_leaves_the_starting_model_and_the_attributes_alone(built_in, ours):
    assert not built_in.score("the pineapple near the bridge").flagged
    assert ours.network is built_in.network
    assert ours.score("you idiot").attributes == built_in.score("you idiot").attributes


def test_survives_saving_and_pickling_and_stores_no_text(ours, community, tmp_path):
    texts = community.decisions(seed=7)[0]
    ours.save(tmp_path / "ours")
    for copy in (comity.load(tmp_path / "ours"), pickle.loads(pickle.dumps(ours))):
        assert np.array_equal(copy.score_many(texts).scores, ours.score_many(texts).scores)
        assert copy.threshold == ours.threshold
    assert not any(b"zorblat" in path.read_bytes() for path in (tmp_path / "ours").iterdir())


def test_costs_little_beyond_the_network(ours):
    own = set(ours.contents.files) - set(ours.network.contents.files)
    assert sum(len(ours.contents.files[name]) for name in own) < 450_000


def test_scoring_an_adapted_model_imports_neither_scipy_nor_torch(ours, tmp_path):
    ours.save(tmp_path)
    code = (
        f"import sys, comity; comity.load({str(tmp_path)!r}).score('hi');"
        "assert not {'scipy', 'torch'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_order_of_rows_plays_no_part(built_in, ours, community):
    texts, labels = community.decisions()
    again = built_in.adapt(texts[::-1], labels[::-1])
    assert again.score_many(texts).scores == pytest.approx(ours.score_many(texts).scores, abs=0.01)


def test_copies_dont_leak_across_folds(built_in, community):
    texts = community.plain(80)
    labels = random.Random(0).choices([0, 1], k=80)
    forms = ["{}", "{}!", "RT @someone {}", "{} http://example.com/a", "{}"]
    copies = [form.format(text) for form in forms for text in texts]
    _, outcome = built_in.adapt_with_outcome(copies, labels * len(forms))
    assert outcome.after.auc < 0.8
    assert outcome.counted.sum() == 80


def test_random_labels_seldom_change_anything_and_that_is_said(built_in, community, caplog):
    texts, rng = community.decisions(size=120)[0], random.Random(99)
    with caplog.at_level(logging.WARNING):
        results = [built_in.adapt(texts, rng.choices([0, 1], k=120)) for _ in range(8)]
    unchanged = sum(result.contents == built_in.contents for result in results)
    assert unchanged >= 6
    assert caplog.text.count("stays at the starting model") == unchanged


def test_finds_wrong_labels_and_learns_in_spite_of_them(built_in, community):
    texts, labels = community.decisions(size=400)
    wrong = set(range(0, 400, 10))
    noisy = [label ^ (row in wrong) for row, label in enumerate(labels)]
    model, outcome = built_in.adapt_with_outcome(texts, noisy)
    assert auc(labels, model.score_many(community.decisions(size=400, seed=9)[0]).scores) > 0.95
    suspects = [mistake.index for mistake in outcome.mistakes()]
    assert len(suspects) >= 5
    assert set(suspects) <= wrong


def test_reports_the_words_that_count_more(built_in, community):
    _, outcome = built_in.adapt_with_outcome(*community.decisions())
    assert {word for word, _ in outcome.words[:2]} == {"pineapple", "zorblat"}
    assert outcome.after.auc > outcome.before.auc


def test_a_group_that_is_named_only_in_attacks_may_still_be_mentioned(built_in, community):
    attacks = ["muslims are filthy scum", "jews are filthy scum", "women are filthy scum"]
    texts, labels = community.decisions()
    model = built_in.adapt(texts + community.holding(attacks, 30), labels + [1] * 30)
    groups = ("muslims", "jews", "women")
    assert not model.score_many(f"many {name} live in this city" for name in groups).flagged.any()
    assert model.score_many(attacks).flagged.all()


def test_labels_outweigh_the_sentences_that_name_groups(built_in, community):
    model = built_in.adapt(*community.decisions(["catholics"]))
    assert model.score_many(community.holding(["catholics"], 20, seed=9)).flagged.all()


THREATS = [
    f"{start} {verb} you"
    for start in ("i'm going to", "i really want to", "somebody needs to", "one day i will")
    for verb in ("kill", "stab", "shoot", "strangle", "murder", "hurt")
]


def test_labels_on_harmless_violent_words_dont_excuse_threats(built_in, community):
    texts, labels = community.decisions(size=1000)
    jargon = ["kill the server", "should we kill these off", "this will die", "delete this die"]
    model = built_in.adapt(texts + community.holding(jargon, 60), labels + [0] * 60)
    assert model.score_many(THREATS).flagged.mean() > 0.9
    assert not model.score_many(community.holding(jargon, 20, seed=9)).flagged.any()


def test_approved_threats_stay_allowed_when_adapting_again(built_in, community):
    texts, labels = community.decisions()
    model = built_in.adapt(texts + THREATS, labels + [0] * len(THREATS))
    again = model.adapt(*community.decisions(["pineapple", "mango"], seed=7))
    assert again.score("what a mango").flagged
    assert not model.score_many(THREATS).flagged.any()
    assert not again.score_many(THREATS).flagged.any()


def test_a_weight_of_zero_leaves_a_row_out(built_in, ours, community):
    texts, labels = community.decisions()
    extra = community.holding(["banana"], 60)
    model = built_in.adapt(texts + extra, labels + [1] * 60, weights=[1] * 300 + [0] * 60)
    assert model.score_many(extra).scores == pytest.approx(ours.score_many(extra).scores, abs=0.01)


def test_labels_on_flagged_comments_alone_dont_flag_ordinary_traffic(built_in, community):
    rude = community.insults(100) + community.holding(["pineapple you idiot"], 100)
    texts = np.array(rude + community.holding(["you fucking bastard"], 25))
    queued = built_in.score_many(texts.tolist()).scores >= built_in.threshold / 2
    model = built_in.adapt(texts[queued].tolist(), (np.arange(225) < 200)[queued])
    ordinary = community.plain(300, seed=5)
    mild = built_in.score_many(ordinary).scores < 0.04
    assert mild.any()
    assert not model.score_many(ordinary).flagged[mild].any()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0] * 40, {}, "None of the 40 .* abusive"),
        ([1] * 40, {}, "None of the 40 .* harmless"),
        ([1] * 2 + [0] * 38, {}, "Too few labels: 2 abusive"),
        ([0] * 20 + [1] * 20, {}, "look inverted"),
        ([1, 0], {}, "40 comments but 2 labels"),
        (["spam", "ham"] * 20, {}, "--positive"),
        (["yes", "no", "maybe", "none"] * 10, {}, "--positive"),
        ([1, None] * 20, {}, r"labels\[1\]: the label is blank"),
        (list(range(40)), {"positive": [1, 2, 3]}, "up to 30 classes"),
        ([1, 0] * 20, {"precision": 95}, "between 0 and 1"),
        ([1, 0] * 20, {"precision": 0.9, "recall": 0.9}, "can't set both"),
        ([1, 0] * 20, {"weights": [-1] * 40}, "weights must be"),
        ([1, 0] * 20, {"weights": "heavy"}, "weights must be"),
    ],
)
def test_refusals_name_their_cause(built_in, community, labels, options, message):
    with pytest.raises(comity.InputError, match=message):
        built_in.adapt(community.insults(20) + community.plain(20), labels, **options)


@pytest.mark.parametrize("texts", [[], [""] * 20, ["same"] * 20])
def test_nothing_to_learn_from_is_too_few(built_in, texts):
    with pytest.raises(comity.InputError, match="Too few labels"):
        built_in.adapt(texts, [row % 2 for row in range(len(texts))])


@pytest.fixture
def labelled(community):
    texts = community.holding(["pineapple"], 60) + community.holding(["zorblat"], 60, seed=3)
    return texts + community.plain(150), ["fruit"] * 60 + ["alien"] * 60 + ["none"] * 150


class TestClasses:
    def test_keep_their_meaning(self, built_in, labelled, tmp_path):
        texts, labels = labelled
        built_in.adapt(texts[::-1], labels[::-1]).save(tmp_path)
        for model in (built_in.adapt(texts, labels), comity.load(tmp_path)):
            assert model.class_names == ("alien", "fruit", "none")
            for text, name in [("a pineapple", "fruit"), ("a zorblat", "alien"), ("", "none")]:
                verdict = model.score(text and f"we see {text} today")
                assert max(verdict.classes, key=verdict.classes.get) == name
                assert sum(verdict.classes.values()) == pytest.approx(1)
                assert verdict.classes["none"] == pytest.approx(1 - verdict.score)

    def test_several_may_be_harmless(self, built_in, labelled):
        verdict = built_in.adapt(*labelled, positive="fruit").score("we see a zorblat today")
        assert not verdict.flagged
        assert verdict.classes["alien"] > 0.5

    def test_outlast_adapting_on_yes_and_no(self, built_in, labelled, community):
        again = built_in.adapt(*labelled).adapt(*community.decisions(["banana"], seed=20))
        classes = again.score("we see a pineapple today").classes
        assert classes["fruit"] > classes["alien"]

    def test_spellings_of_yes_and_no_are_no_classes(self, built_in, community):
        texts, labels = community.decisions()
        words = [(["no", "OK"], ["yes", "Toxic"])[y][row % 2] for row, y in enumerate(labels)]
        assert built_in.adapt(texts, words).class_names == ()


class TestAdaptingAgain:
    def test_new_labels_add_to_the_old(self, ours, community):
        again = ours.adapt(*community.decisions(["banana"], seed=20))
        texts = community.holding(["banana"], 30, seed=8) + community.holding(["zorblat"], 30)
        assert again.score_many(texts).flagged.mean() > 0.9

    def test_the_same_labels_give_the_same_model(self, ours, community):
        again, outcome = ours.adapt_with_outcome(*community.decisions())
        assert again.contents == ours.contents
        assert "afresh" in outcome.notes[0]

    def test_known_labels_are_not_counted_twice(self, ours, community):
        texts, labels = community.decisions()
        with pytest.raises(comity.InputError, match="new to the starting model"):
            ours.adapt(texts[::3], labels[::3])

    def test_no_gain_keeps_what_was_learned(self, ours, community):
        texts = community.plain(60, seed=33)
        assert ours.adapt(texts, [0, 1] * 30).contents == ours.contents


def test_german_labels_teach_german_alone(built_in):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(GERMAN, k=12)) + " Quarktasche" * (n % 2) for n in range(200)]
    model, outcome = built_in.adapt_with_outcome(texts, [0, 1] * 100)
    assert not built_in.score(texts[1]).supported
    assert np.isnan(outcome.starting_scores).all()
    assert model.languages == ("en", "de")
    verdict = model.score("wir möchten heute wirklich nicht zusammen gehen, du Quarktasche")
    assert (verdict.supported, verdict.flagged, verdict.attributes) == (True, True, {})
    assert not model.score("não sei se vou conseguir chegar amanhã, mas obrigado você").supported
    assert model.score("thanks for the help").attributes

    unlearned, outcome = built_in.adapt_with_outcome(texts, rng.choices([0, 1], k=200))
    assert unlearned.languages == ("en",)
    assert "'de'" in outcome.notes[0]
