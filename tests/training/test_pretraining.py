"""The whole recipe on tiny corpora. The real teachers are downloaded on the first run."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import comity
from comity.scoring.network import ATTRIBUTES
from comity.training.network import Architecture
from comity.training.pretraining.corpora import read_corpora
from comity.training.pretraining.examples import SCORE, of_comments
from comity.training.pretraining.recipe import Recipe, pretrain
from comity.training.pretraining.templates import contrasts

RUDE = ["you are an idiot", "shut up, moron. Nobody asked.", "what a stupid loser"]
KIND = ["thanks for the link", "Good point. I will try that.", "see you on monday"]


def write(folder, split, **columns):
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), folder / f"{split}.parquet")


def write_scored(folder, copies):
    labels = [1, 1, 1, 0, 0, 0] * copies
    logits = {f"bert_{n}": [8.0 * y - 4 for y in labels] for n in ("toxicity", *ATTRIBUTES)}
    spans = [[[11, 16]], [[9, 14]], [[7, 19]], [], [], []] * copies
    for split in ("train", "dev"):
        write(folder, split, text=(RUDE + KIND) * copies, label=labels, spans=spans, **logits)
    write(folder, "crops", row=[0], start=[8], end=[16], **{name: [4.0] for name in logits})


def test_crops_and_teacher_scores_are_made_where_files_lack_them(tmp_path):
    for split in ("train", "dev"):
        write(tmp_path / "corpora" / "forum", split, text=[RUDE[1], KIND[1]], label=[True, False])
    (corpus,) = read_corpora(tmp_path / "corpora", (), tmp_path / "cache")
    assert corpus.teacher[0, 0] > 0.9 > 0.1 > corpus.teacher[1, 0]
    scores = dict(zip(corpus.crops.texts, corpus.crops.teacher[:, 0], strict=True))
    assert scores["shut up, moron."] > 0.9 > 0.1 > scores["Good point."]


def test_the_recipe_makes_a_model_and_resumes(tmp_path):
    write_scored(tmp_path / "corpora" / "forum", copies=150)
    recipe = Recipe(
        epochs=4,
        vocabulary_size=200,
        architecture=Architecture(width=16, cells=8, attributes=ATTRIBUTES),
        learning_rate=0.03,
        contrast_fillings=1,
    )
    pretrain(tmp_path / "corpora", tmp_path / "work", recipe).save(tmp_path / "model")
    verdicts = comity.load(tmp_path / "model").score_many(RUDE + KIND)
    assert verdicts.flagged.tolist() == [True] * 3 + [False] * 3
    assert tuple(verdicts.attributes) == ATTRIBUTES

    (tmp_path / "work" / "checkpoints" / "epoch-004.safetensors").unlink()
    resumed = pretrain(tmp_path / "corpora", tmp_path / "work", recipe)
    assert np.array_equal(resumed.score_many(RUDE + KIND).scores, verdicts.scores)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (None, "no corpora found"),
        ({"comment": ["a"], "label": [1]}, "column named 'text'"),
        ({"text": ["a", "b"], "label": [1, 2]}, "row 2: the label is 2"),
        ({"text": ["a"], "label": [1]}, "needs a dev.parquet"),
    ],
)
def test_bad_corpora_are_refused_before_any_work(tmp_path, columns, message):
    if columns:
        write(tmp_path / "forum", "train", **columns)
    with pytest.raises(comity.InputError, match=message):
        pretrain(tmp_path, tmp_path / "work")


def test_every_contrast_sentence_fills_in():
    for held_out in (False, True):
        found = contrasts(random.Random(0), each=1, held_out=held_out)
        assert {contrast.abusive for contrast in found} == {True, False}
        assert not [contrast.text for contrast in found if set("{}|") & set(contrast.text)]
        assert {name for contrast in found for name in contrast.attributes} <= set(ATTRIBUTES)


def test_only_swearing_at_nobody_is_excused(tmp_path):
    texts = ["what a fucking view", "fuck off", "he is a piece of shit", "what a view"]
    logits = {f"bert_{name}": [-4.0] * 4 for name in ATTRIBUTES}
    logits |= {name: [4.0, 4.0, 4.0, -4.0] for name in ("bert_toxicity", "bert_obscene")}
    for split in ("train", "dev"):
        write(tmp_path / "forum", split, text=texts, label=[1, 1, 1, 0], **logits)
    write(tmp_path / "forum", "crops", row=[0], start=[0], end=[6], **{n: [-4.0] for n in logits})
    (corpus,) = read_corpora(tmp_path, (), tmp_path / "cache")
    scores = of_comments(corpus, 0, 0).targets[:, SCORE]
    assert (scores > 0.5).tolist() == [False, True, True, False]
