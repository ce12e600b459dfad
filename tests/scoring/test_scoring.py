import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import comity
from comity.text import MAX_COMMENT_CHARS

model = comity.load()
ABUSE, THANKS = "you are a stupid idiot", "thanks for the help"
GERMAN = "Ich habe gestern mit meiner Schwester über das neue Buch gesprochen"
PHRASES = [ABUSE, THANKS, GERMAN, "", "zorblax", "gg", "!!!", "\ud83d", "привет", THANKS * 90]
comments = st.text(st.characters(codec=None)) | st.lists(st.sampled_from(PHRASES)).map(" ".join)
quick = settings(max_examples=60, derandomize=True, deadline=None)


def test_a_verdict():
    verdict = model.score(ABUSE)
    assert verdict.flagged is True and verdict.supported is True
    assert verdict.score > 0.9 > 0.1 > model.score(THANKS).score
    assert [*verdict.attributes] == [
        *("severe_toxicity", "obscene", "threat", "insult", "identity_attack")
    ]
    assert verdict.attributes["insult"] > 0.5 > verdict.attributes["threat"]
    assert "idiot" in " ".join(ABUSE[span.start : span.end] for span in verdict.spans)
    assert model.score(THANKS).spans == ()


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b", "<br>"])
def test_empty_text_scores_zero(text):
    for verdict in (model.score(text), model.score_many([ABUSE, text])[1]):
        assert (verdict.score, verdict.flagged, verdict.supported) == (0, False, True)
        assert set(verdict.attributes.values()) == {0}


def test_a_list_in_gives_a_list_out():
    assert len(model.score_many([])) == len(model.score_many([]).scores) == 0
    verdicts = model.score_many(iter([THANKS, ABUSE, GERMAN]))
    assert [verdict.flagged for verdict in verdicts] == verdicts.flagged.tolist() == [0, 1, 0]
    assert np.isnan(verdicts.scores).tolist() == [False, False, True]
    assert verdicts[-2] == verdicts[1:][0]
    assert verdicts.attributes["insult"][1] == verdicts[1].attributes["insult"]


@quick
@given(st.lists(comments, max_size=8))
def test_a_score_does_not_depend_on_its_batch(texts):
    for text, together in zip(texts, model.score_many(texts), strict=True):
        alone = model.score(text)
        assert alone.score == pytest.approx(together.score, abs=1e-5)
        assert alone.attributes == pytest.approx(together.attributes, abs=1e-5)
        assert alone.language == together.language
        assert alone.to_dict()["spans"] == [
            pytest.approx(span, abs=1e-5) for span in together.to_dict()["spans"]
        ]
        assert alone.score is None or 0 <= alone.score <= 1


def test_a_large_batch_gives_each_comment_its_own_verdict():
    texts = [f"{PHRASES[n % 10]} {'so ' * (n % 37)}{n}zq{n}" for n in range(2500)]
    verdicts = model.score_many(texts)
    assert verdicts[::-7][3] == verdicts[-22] == [*verdicts][-22]
    for text, together in zip(texts[::13], verdicts[::13], strict=True):
        alone = model.score(text)
        assert alone.score == pytest.approx(together.score, abs=1e-5)
        assert alone.language == together.language
        assert [(s.start, s.end) for s in alone.spans] == [(s.start, s.end) for s in together.spans]


@quick
@given(comments.filter(bool))
def test_a_flagged_comment_has_valid_spans(text):
    verdict = model.with_threshold(0).score(text)
    assert bool(verdict.spans) == verdict.flagged
    edges = [edge for span in verdict.spans for edge in (span.start, span.end)]
    assert edges == sorted(edges)
    assert all(0 <= s.start < s.end <= len(text) and 0 <= s.score <= 1 for s in verdict.spans)


def test_the_end_of_the_longest_comment_is_read():
    filler = "the bus leaves at noon and "
    text = filler * (MAX_COMMENT_CHARS // len(filler) - 1) + ABUSE
    verdict = model.score(text)
    assert verdict.flagged
    assert min(span.start for span in verdict.spans) >= len(text) - len(ABUSE)


@pytest.mark.parametrize(
    "unit",
    ["a", "a ", "a.", "<", "<a b=", "[url=", "&#", "$", "@a", "a*", "a'", "1", "😀", "\u0301"],
)
def test_hostile_text_is_read_in_bounded_time(unit):
    # Quadratic work on this much text would run for hours rather than fail an assertion.
    text = unit * (100_000 // len(unit))
    assert model.with_threshold(0).score(text).spans


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: model.score(None), "NoneType, not a string"),
        (lambda: model.score_many(["ok", float("nan")]), "index 1 is float"),
        (lambda: model.score_many("one comment"), "call score"),
        (lambda: model.score_many(np.array([["a"], ["b"]])), "one column of comments"),
        (lambda: model.score("a" * (MAX_COMMENT_CHARS + 1)), "limit is 1,000,000"),
        (lambda: model.with_threshold(1.5), "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(comity.InputError, match=message):
        call()


def test_threads_share_a_model(monkeypatch):
    monkeypatch.setattr("comity.text.tokenizer._MEMO_BYTES", 5000)
    batches = [[f"{ABUSE} x{n}y{k} w{k}!" for k in range(100)] for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        found = [verdicts.scores for verdicts in pool.map(model.score_many, batches)]
    assert np.array_equal(found, [model.score_many(batch).scores for batch in batches])


def test_a_model_and_its_verdicts_travel_between_processes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.score, ABUSE).result() == model.score(ABUSE)


def test_a_pickled_verdict_holds_neither_the_model_nor_other_comments():
    verdict = model.score_many([ABUSE, "shut up, moron"])[0]
    pickled = pickle.dumps(verdict)
    assert len(pickled) < 2000 and b"moron" not in pickled
    assert pickle.loads(pickled) == verdict


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    # Its telemetry begins by storing an ID for the device in one of these folders.
    folders = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(tmp_path))
    code = "import comity; comity.load().score('hi')"
    subprocess.run([sys.executable, "-c", code], env={"PATH": os.defpath, **folders}, check=True)
    assert [*tmp_path.iterdir()] == []


def test_scoring_imports_nothing_heavy():
    code = "import comity, sys; comity.load().score('hi').spans; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxruntime" in loaded
    assert not {"torch", "scipy", "sklearn", "pyarrow", "rich"} & set(loaded)
