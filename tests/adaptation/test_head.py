from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import comity
from comity.adaptation.features import Features
from comity.scoring.folder import Contents, pack_arrays, unpack_arrays, write_folder
from comity.scoring.head import HEAD, LinearHead

_WORDS = st.sampled_from(["pineapple ", "zorblat ", "idiot ", "the " * 70])
COMMENTS = st.lists(_WORDS | st.text(max_size=8), max_size=6).map("".join)


def test_an_empty_comment_scores_zero(ours):
    assert ours.score_many(["", " ", "zorblat"]).scores[:2].tolist() == [0, 0]
    assert ours.score("").score == 0
    assert len(ours.score_many([])) == 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(COMMENTS, max_size=5))
def test_a_score_doesnt_depend_on_its_batch(ours, texts):
    alone = [ours.score_many([text]).scores[0] for text in texts]
    assert ours.score_many(texts).scores == pytest.approx(alone, abs=1e-5, nan_ok=True)


def test_folded_tables_give_the_logits_that_were_fitted(built_in, community):
    network = built_in.network
    tokens = network.tokenizer.encode([*community.decisions(size=40)[0], "qwxz qwxz ha ha ha"])
    readings = network.read(tokens, features=True)
    features = Features(network, tokens, readings, np.zeros(len(tokens), np.float32))
    coefficients = np.random.default_rng(0).normal(size=(len(features), 2)).astype(np.float32)
    head = LinearHead(network, features.fold(coefficients), (), (), -20, 10, 100)
    assert head.logits(tokens, readings) == pytest.approx(features.times(coefficients), abs=1e-3)


@pytest.mark.parametrize("phrase", ["pineapple", "zorblat", "you stupid idiot"])
@pytest.mark.parametrize("place", [0, 250, 500])
def test_abuse_buried_in_a_long_comment_is_caught(ours, community, phrase, place):
    words = community.plain(1, seed=place, words=(500, 500))[0].split()
    words.insert(place, phrase)
    assert ours.score(" ".join(words)).flagged


def test_length_alone_isnt_flagged(ours, community):
    assert not ours.score_many(community.plain(20, words=(60, 2000))).flagged.any()


def test_repeating_a_word_doesnt_add_up(ours):
    assert ours.score("pineapple" + " garden" * 40).flagged


@pytest.mark.parametrize("word", ["Pineapple", "zorblat"])
def test_spans_point_at_the_communitys_words(ours, word):
    text = f"We walk near the bridge, {word}, maybe later."
    assert [text[span.start : span.end] for span in ours.score(text).spans] == [word]


def test_a_head_that_doesnt_fit_its_network_is_damage(ours, tmp_path):
    arrays = unpack_arrays(ours.contents.files[HEAD])
    files = {**ours.contents.files, HEAD: pack_arrays({**arrays, "lexicon": arrays["lexicon"][:9]})}
    write_folder(tmp_path, Contents(ours.contents.settings, files))
    with pytest.raises(comity.ModelFolderError, match="doesn't fit the network"):
        comity.load(tmp_path)


def test_joined_chat_lines_are_judged_by_their_worst_stretch(built_in, community):
    abusive = [f"{text} pineapple" for text in community.plain(100, seed=3, words=(2, 3))]
    model = built_in.adapt(abusive + community.plain(200, words=(3, 4)), [1] * 100 + [0] * 200)
    assert LinearHead.unpack(model.network, model.contents).most_words < 30
    lines = community.plain(30, seed=6, words=(30, 45))
    assert not model.score_many(lines).flagged.any()
    assert model.score_many([f"{line} pineapple" for line in lines]).flagged.mean() > 0.9


def test_a_score_doesnt_jump_where_a_comment_becomes_long(ours, community):
    head = LinearHead.unpack(ours.network, ours.contents)
    tokens = ours.network.tokenizer.encode(["pineapple " + community.plain(1, words=(400, 400))[0]])
    readings = ours.network.read(tokens, features=True)
    whole, just_over, far_over = (
        logit(replace(head, most_words=len(tokens.ids) - over).judge(tokens, readings)[0, 0])
        for over in (0, 1, 300)
    )
    assert whole < just_over < whole + (far_over - whole) / 10


def test_a_community_of_long_comments_has_them_read_whole(built_in, community):
    texts = community.plain(80, words=(150, 200))
    texts[:30] = [f"{text} pineapple zorblat" for text in texts[:30]]
    model = built_in.adapt(texts, [1] * 30 + [0] * 50)
    assert 190 < LinearHead.unpack(model.network, model.contents).most_words < 205
