import json
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from comity.cli import main
from comity.evaluation.corpora import similarity as module
from comity.evaluation.corpora import statistics
from comity.evaluation.corpora.corpus import Corpus, Split
from comity.evaluation.corpora.glove import WordVectors
from comity.evaluation.corpora.readers import Reading, read_corpus
from comity.evaluation.corpora.similarity import similarity
from comity.evaluation.corpora.statistics import Group, describe
from comity.text import Tokenizer


def random_vectors(count):
    table = np.random.default_rng(0).normal(size=(count, 5)).astype(np.float32)
    return WordVectors([f"w{n}" for n in range(count)], table)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("seed", range(3))
def test_similarity_equals_brute_force(monkeypatch, metric, seed):
    monkeypatch.setattr(module, "_BLOCK_WORDS", 7)
    vectors, rng = random_vectors(100), np.random.default_rng(seed)
    source, target = rng.integers(120, size=200), rng.integers(120, size=40)
    found = similarity(
        *(Counter(f"w{n}" for n in ids) for ids in (source, target)), vectors, metric=metric
    )

    def brute(ids):
        pairs = cdist(vectors.table[ids[ids < 100]], vectors.table[target[target < 100]], metric)
        return (1 - pairs).max(axis=1).mean() if metric == "cosine" else pairs.min(axis=1).mean()

    assert found.all_words == pytest.approx(brute(source), abs=1e-5)
    assert found.distinct_words == pytest.approx(brute(np.unique(source)), abs=1e-5)
    assert found.source_known == pytest.approx((source < 100).mean())


def test_similarity_never_holds_all_pairs():
    vectors = random_vectors(12_000)
    source, target = Counter(vectors.words[:6000]), Counter(vectors.words[6000:])
    tracemalloc.start()
    similarity(source, target, vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 4 / 10


def test_similarity_without_known_words_is_not_a_number():
    assert np.isnan(similarity(Counter(["w1"]), Counter(["new"]), random_vectors(3)).all_words)


def test_counts_and_lengths_by_split_and_class():
    splits = {
        "train": Split(["The cat, the dog!", "cat", "see http://a.org"], np.array([0, 0, 1])),
        "test": Split(["the"], np.array([0])),
    }
    found = describe(Corpus("c", splits), Tokenizer(["the", "cat"]))
    assert found.groups[:2] == [
        Group("train", "harmless", 2, 2.5, 2.5, 4),
        Group("train", "abusive", 1, 2, 2, 2),
    ]
    assert found.groups[-1] == Group("all", "all", 4, 2, 1.5, 4)
    assert found.histogram.comments == {"harmless": [0, 2, 0, 0, 1], "abusive": [0, 0, 1, 0, 0]}
    assert found.commonest == [("the", 3), ("cat", 2), ("dog", 1), ("see", 1)]


@pytest.mark.parametrize("longest", [0, 19, 20, 100, 101, 128, 1000])
def test_the_histogram_holds_every_comment(longest):
    texts = ["word " * length for length in {0, longest // 2, longest}]
    histogram = describe(Corpus("c", {"all": Split(texts, None)}), Tokenizer(["word"])).histogram
    assert sum(histogram.comments["all"]) == len(texts)
    assert histogram.comments["all"][-1] == 1


@pytest.fixture
def files(tmp_path):
    (tmp_path / "<b>.csv").write_text("text,label\nyou are a fool,1\nthank you,0\n")
    (tmp_path / "new.txt").write_text("thank you\nyou are a fool and more\n")
    return [str(tmp_path / "<b>.csv"), str(tmp_path / "new.txt")]


def test_inspect_compares_with_an_unlabelled_corpus_without_pytorch(files):
    script = "import sys; sys.modules.update(torch=None, sklearn=None, onnx=None); "
    script += "from comity.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "inspect", *files, "--json"], capture_output=True, check=True
    )
    found = json.loads(done.stdout)
    assert [corpus["comments"] for corpus in found["corpora"]] == [2, 2]
    assert found["similarity"]["distinct_words"] == 1


def test_inspect_prints_tables_and_writes_a_page(files, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", *files, "--metric", "euclidean", "--report", str(tmp_path / "r.html")])
    assert "Similarity (euclidean)" in capsys.readouterr().out
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<svg") == 4
    assert "&lt;b&gt;.csv" in page and "<b>" not in page


def test_inspect_says_why_it_leaves_labels_out(tmp_path, capsys, caplog):
    (tmp_path / "a.csv").write_text("text,label\nhello there,green\ngo away,red\n")
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(tmp_path / "a.csv"), "--json"])
    assert [
        group["label"] for group in json.loads(capsys.readouterr().out)["corpora"][0]["groups"]
    ] == ["all"]
    assert "--positive" in caplog.text


def test_counts_are_the_same_in_any_blocks(monkeypatch):
    corpus = Corpus("c", {"all": Split(["a zorblat", "", "!", "qwx zorblat", "a"], None)})
    monkeypatch.setattr(statistics, "_BLOCK_COMMENTS", 1)
    found = describe(corpus, Tokenizer(["a"]))
    assert found.words == {"a": 2, "zorblat": 2, "qwx": 1}
    assert found.histogram.comments == {"all": [2, 1, 2]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "manhattan"], "no metric 'manhattan'"),
        (["--width", "50"], "needs --vectors"),
        (["--vectors", "glove.txt", "--model", "ours"], "only one"),
    ],
)
def test_inspect_refuses_an_option_that_would_do_nothing(files, capsys, options, message):
    with pytest.raises(SystemExit, match="1"):
        main(["inspect", files[0], *options])
    assert message in capsys.readouterr().err


def test_blank_labels_are_described_as_a_class_of_their_own(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,1\nb,\nc,0\nd, \n")
    found = describe(read_corpus(tmp_path / "a.csv", Reading(needs_labels=False)), Tokenizer([]))
    counts = {group.label: group.comments for group in found.groups}
    assert counts == {"harmless": 1, "abusive": 1, "unlabelled": 2, "all": 4}
