from dataclasses import replace

import numpy as np
import pytest
import torch

import comity
from comity.errors import InputError
from comity.evaluation.corpora.corpus import UNSPLIT, Corpus, Split
from comity.evaluation.corpora.glove import WordVectors
from comity.scoring.scorer import sigmoid
from comity.training import loop
from comity.training.transfer import (
    OPERATORS,
    Options,
    Transfer,
    fine_tune,
    from_glove,
    from_model,
    plan,
    train,
)
from comity.training.transfer.learner import Learner

BRIEF = Options(epochs=2, batch_size=32, learning_rate=0.03, device="cpu")
LONGER = replace(BRIEF, epochs=8)
NONE = np.empty(0, np.intp)


@pytest.fixture(scope="module")
def transfer(start, source, target):
    return Transfer(start, source, [target])


@pytest.fixture(scope="module")
def matched(transfer):
    learner, _ = transfer.run(plan("matching"), LONGER)
    return learner, transfer.model(learner, plan("matching"))


@pytest.fixture
def epochs_trained(monkeypatch):
    """The stage and number of each epoch that is really trained."""
    trained, original = [], loop._train_epoch

    def spy(*args):
        trained.append((args[-1], args[-2]))
        return original(*args)

    monkeypatch.setattr(loop, "_train_epoch", spy)
    return trained


def changed(before, after):
    old, new = before.state_dict(), after.state_dict()
    return {name.split(".")[1] for name in old if not torch.equal(old[name], new[name])}


def figures(runs):
    return [[{k: v for k, v in r.items() if "seconds" not in k} for r in n.history] for n in runs]


def test_the_papers_network_has_the_papers_count_of_weights():
    start = from_glove(WordVectors(["a"], np.ones((1, 100), np.float32)))
    learner = Learner(start.network(0, NONE), 1)
    learner.choose_weights("lstm")
    assert sum(w.numel() for w in learner.parameters() if w.requires_grad) == 161_202


def test_the_source_is_clipped_to_its_mean_and_the_target_to_its_longest(transfer, source, target):
    def lengths(corpus):
        return [len(text.split()) for text in corpus.splits["train"].texts]

    assert transfer.source.splits["train"].tokens.lengths.max() == round(np.mean(lengths(source)))
    assert transfer.targets[0].splits["train"].tokens.lengths.tolist() == lengths(target)


@pytest.mark.parametrize(
    ("operator", "corpora"),
    [
        ("target", ["t"]),
        ("adaptation", ["s"]),
        ("matching", ["st"]),
        ("adaptation-matching", ["s", "st"]),
        ("matching-adaptation", ["st", "s"]),
    ],
)
def test_each_stage_stops_on_the_dev_loss_of_its_own_corpora(transfer, operator, corpora):
    _, runs = transfer.run(plan(operator, fine_tune=True), replace(BRIEF, epochs=1))
    for run, expected in zip(runs, [*corpora, "t"], strict=True):
        losses = {k[0]: v for k, v in run.history[0].items() if k.endswith("_dev_loss")}
        assert "".join(losses) == expected
        assert run.history[0]["dev_loss"] == pytest.approx(np.mean([*losses.values()]))


def test_matching_learns_both_corpora_and_adaptation_only_the_source(transfer, matched):
    texts = ["the moron is new", "the turnip is new", "the page is new"]
    assert matched[1].score_many(texts).flagged.tolist() == [True, True, False]
    adapted = transfer.model(transfer.run(plan("adaptation"), LONGER)[0], plan("adaptation"))
    assert adapted.score_many(texts).flagged.tolist() == [True, False, False]


def test_p_of_zero_is_adaptation(transfer):
    adapted, _ = transfer.run(plan("adaptation"), BRIEF)
    assert not changed(adapted, transfer.run(plan("matching", p=0), BRIEF)[0])
    assert changed(adapted, transfer.run(plan("matching", p=0.5), BRIEF)[0])


@pytest.mark.parametrize(
    ("weights", "moved"),
    [("head", {"head"}), (None, {"head", "forward_lstm", "backward_lstm"})],
)
def test_frozen_weights_do_not_move(transfer, vectors, weights, moved):
    before, _ = transfer.run(plan("adaptation"), BRIEF)
    after, _ = transfer.run(plan("adaptation", fine_tune=True, weights=weights), BRIEF)
    assert changed(before, after) == moved
    assert np.array_equal(after.network.words(torch.arange(len(vectors.words))), vectors.table)


def test_fine_tuning_all_weights_moves_the_vectors_of_the_targets_words_alone(transfer, vectors):
    learner, _ = transfer.run(plan("adaptation", fine_tune=True, weights="all"), BRIEF)
    table = learner.network.words(torch.arange(len(vectors.words))).detach().numpy()
    still = (table == vectors.table).all(axis=1).nonzero()[0]
    assert [vectors.words[at] for at in still] == ["moron", "imbecile"]


@pytest.mark.parametrize("epoch", [0, 1, 2, 3, 6])
def test_a_run_resumed_at_an_epoch_equals_an_unbroken_one(
    transfer, tmp_path, epochs_trained, epoch
):
    stages = plan("adaptation-matching", fine_tune=True)
    whole, whole_runs = transfer.run(stages, BRIEF, work=tmp_path)
    everything = epochs_trained.copy()
    epochs_trained.clear()
    resumed, runs = transfer.run(stages, BRIEF, work=tmp_path, resume_epoch=epoch)
    assert epochs_trained == everything[epoch:]
    assert not changed(whole, resumed)
    assert figures(runs) == figures(whole_runs)


def test_a_short_run_goes_on_with_more_epochs(transfer, tmp_path, epochs_trained):
    transfer.run(plan("matching"), replace(BRIEF, epochs=1), work=tmp_path)
    resumed, _ = transfer.run(plan("matching"), BRIEF, work=tmp_path)
    assert epochs_trained == [("matched", 1), ("matched", 2)]
    assert not changed(resumed, transfer.run(plan("matching"), BRIEF)[0])


def test_resuming_past_the_checkpoints_is_refused(transfer, tmp_path, epochs_trained):
    transfer.run(plan("adaptation"), BRIEF, work=tmp_path)
    with pytest.raises(InputError, match="epoch 3: there are checkpoints of 2"):
        transfer.run(plan("adaptation-matching"), BRIEF, work=tmp_path, resume_epoch=3)
    assert len(epochs_trained) == 2


def test_checkpoints_of_other_data_are_not_taken(transfer, start, source, tmp_path):
    transfer.run(plan("target"), BRIEF, work=tmp_path)
    other = Transfer(start, None, [source])
    fresh, _ = other.run(plan("target"), BRIEF)
    assert not changed(fresh, other.run(plan("target"), BRIEF, work=tmp_path)[0])


def test_training_stops_two_epochs_after_the_best_and_keeps_it(start, target):
    dev = target.splits["dev"]
    contrary = Corpus("contrary", {**target.splits, "dev": Split(dev.texts, 1 - dev.labels)})
    transfer = Transfer(start, None, [contrary])
    learner, (run,) = transfer.run(plan("target"), replace(BRIEF, epochs=30))
    best = loop.best_epoch(run.history)
    assert len(run.history) == best + 2
    assert not changed(learner, transfer.run(plan("target"), replace(BRIEF, epochs=best))[0])


def test_each_target_has_its_own_head_and_the_first_scores(start, make_corpus):
    strict = make_corpus("turnip", 200).for_training()
    contrary = make_corpus("turnip", 201, abusive_with_word=False).for_training()
    for first, second in [(strict, contrary), (contrary, strict)]:
        trained = train(start, None, [first, second], plan("target"), LONGER)
        last = trained.runs[0].history[-1]
        assert min(last["target_dev_f1"], last["target2_dev_f1"], trained.test["f1"]) > 0.9
        assert trained.model.score("the turnip is new").flagged == (first is strict)


def test_the_saved_model_agrees_with_pytorch(matched, start, source, tmp_path):
    learner, model = matched
    model.save(tmp_path / "model")
    texts = [*source.splits["test"].texts, "", "unheard of", "good page " * 600 + "moron"]
    expected = sigmoid(learner.predict(start.tokenizer.encode(texts)))
    scores = comity.load(tmp_path / "model").score_many(texts).scores
    assert scores == pytest.approx(expected, abs=0.01)


def test_the_papers_model_reads_a_whole_comment_and_knows_unseen_words(matched):
    model, padding = matched[1], "the page is good " * 300
    assert model.score(padding + "moron").score > model.score(padding + "today").score
    verdict = model.score("your imbecile is new")
    assert verdict.flagged
    assert verdict.attributes == {}
    assert not model.score("Das ist wirklich eine sehr schöne Geschichte über Katzen").supported


def test_training_goes_on_from_a_saved_papers_model(matched, target):
    trained = train(from_model(matched[1]), None, [target], plan("target"), Options(epochs=1))
    assert trained.model.score("the moron is new").flagged
    assert trained.model.network.vectors.known == pytest.approx(matched[1].network.vectors.known)


def test_the_built_in_model_learns_a_new_word_and_keeps_its_attributes(make_corpus):
    built_in, split = comity.load(), make_corpus("zorbleplix", 300).splits[UNSPLIT]
    tuned = fine_tune(built_in, split.texts, split.labels, options=Options(epochs=8, batch_size=16))
    verdict = tuned.score("the zorbleplix is new today")
    assert verdict.flagged
    assert not tuned.score("the page is new today").flagged
    assert "zorbleplix" in tuned.network.tokenizer.ranks
    for text in ["the zorbleplix is new today", "you stupid idiot", "I will kill you"]:
        expected = built_in.score(text).attributes
        assert tuned.score(text).attributes == pytest.approx(expected, abs=0.2)


def test_a_model_reads_the_language_that_it_was_trained_on():
    texts = [f"Das ist wirklich eine schöne Geschichte über {'Katzen ' * n}" for n in range(1, 21)]
    model = fine_tune(comity.load(), texts, [0, 1] * 10, options=Options(epochs=1))
    assert model.languages == ("de", "en")
    assert model.score(texts[0]).supported


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"operator": "mixing"}, ", ".join(OPERATORS)),
        ({"operator": "matching", "p": 1.5}, "between 0 and 1"),
        ({"operator": "matching", "p": float("nan")}, "between 0 and 1"),
        ({"operator": "adaptation", "p": 0.5}, "applies to matching"),
        ({"operator": "matching", "fine_tune": True, "weights": "top"}, "head, lstm, all"),
        ({"operator": "matching", "weights": "head"}, "add --fine-tune"),
    ],
)
def test_a_bad_plan_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        plan(**arguments)


def test_a_network_that_knows_no_group_by_name_can_be_adapted(matched, target):
    train = target.splits["train"]
    assert matched[1].adapt(train.texts, train.labels).score("the turnip is new").flagged
