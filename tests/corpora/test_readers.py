import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.errors import InputError
from comity.evaluation.corpora.corpus import Corpus, Split
from comity.evaluation.corpora.readers import Reading, read_corpora, read_corpus

COMMENTS = """rev_id\tcomment\tyear\tlogged_in\tns\tsample\tsplit
37675\t`NEWLINE_TOKENThanks,TAB_TOKENall`\t2002\tFalse\tarticle\trandom\ttrain
44816\tYou fool\t2002\tTrue\tuser\tblocked\ttrain
49851\tHalf say so\t2003\tFalse\tuser\trandom\tdev
"""
VOTES = {37675: [0, 0, 1], 44816: [1, 0, 1], 49851: [1, 0]}


def contents(corpus):
    return {
        name: list(zip(split.texts, split.labels.tolist(), strict=True))
        for name, split in corpus.splits.items()
    }


def written(path, text):
    path.write_text(text, "utf-8")
    return path


@pytest.fixture
def detox(tmp_path):
    written(tmp_path / "attack_annotated_comments.tsv", COMMENTS)
    kinds = "quoting_attack\trecipient_attack\tthird_party_attack\tother_attack"
    lines = [f"{i}\t7\t1.0\t0.0\t0.0\t0.0\t{v}.0\n" for i, votes in VOTES.items() for v in votes]
    header = f"rev_id\tworker_id\t{kinds}\tattack\n"
    written(tmp_path / "attack_annotations.tsv", header + "".join(lines))
    return tmp_path


@pytest.mark.parametrize("name", ["", "attack_annotated_comments.tsv", "attack_annotations.tsv"])
def test_detox_is_labelled_by_a_strict_majority(detox, name):
    assert contents(read_corpus(detox / name)) == {
        "train": [("`\nThanks,\tall`", 0), ("You fool", 1)],
        "dev": [("Half say so", 0)],
    }


def test_detox_without_its_ratings_is_refused(detox):
    written(detox / "attack_annotations.tsv", "rev_id\tattack\n37675\t1.0\n")
    with pytest.raises(InputError, match=r"row 3: .* no rating of '44816'"):
        read_corpus(detox)
    (detox / "attack_annotations.tsv").unlink()
    with pytest.raises(InputError, match="must lie beside it"):
        read_corpus(detox)


@pytest.mark.parametrize("header", ["text,class", "Tweet,Annotation", "text,category"])
def test_racism_and_sexism_are_one_class(tmp_path, header):
    path = written(tmp_path / "tweets.csv", f"{header}\na,none\nb,Racism\nc,sexism\n")
    assert contents(read_corpus(path)) == {"all": [("a", 0), ("b", 1), ("c", 1)]}
    assert read_corpus(path, Reading(positive=["racism"])).splits["all"].labels.tolist() == [
        0,
        1,
        0,
    ]


def test_a_folder_gives_its_splits(tmp_path):
    written(tmp_path / "train.csv", "text,label\na,1\n")
    written(tmp_path / "validation.jsonl", '{"text": "b", "label": 0}\n')
    assert contents(read_corpus(tmp_path)) == {"train": [("a", 1)], "dev": [("b", 0)]}
    written(tmp_path / "dev.csv", "text,label\nc,1\n")
    with pytest.raises(InputError, match="both its dev split"):
        read_corpus(tmp_path)


def test_an_unknown_split_is_named(tmp_path):
    with pytest.raises(InputError, match="row 3: the split is 'spare'"):
        read_corpus(written(tmp_path / "a.csv", "text,label,split\na,1,Train\nb,0,spare\n"))


def test_options_apply_to_the_files_that_have_them(tmp_path):
    usual = written(tmp_path / "a.csv", "text,label\na,1\nb,0\n")
    own = written(tmp_path / "b.csv", "said,call\nc,keep\nd,ban\n")
    first, second = read_corpora([usual, own], Reading("said", "call", ["ban"]))
    assert contents(first) == {"all": [("a", 1), ("b", 0)]}
    assert contents(second) == {"all": [("c", 0), ("d", 1)]}


@pytest.mark.parametrize(
    "reading", [Reading(text_column="txet"), Reading(label_column="lable"), Reading(positive=["2"])]
)
def test_an_option_that_fits_no_file_is_refused(tmp_path, reading):
    path = written(tmp_path / "a.csv", "text,label\na,1\nb,0\n")
    with pytest.raises(InputError, match=r"txet|lable|'2'"):
        read_corpora([path, path], reading)


def numbered(harmless, abusive):
    labels = np.array([0] * harmless + [1] * abusive)
    return Split([f"comment {n}" for n in range(len(labels))], labels)


def test_the_split_is_seeded_stratified_and_three_to_one_to_one():
    corpus = Corpus("c", {"all": numbered(400, 100)})
    splits = corpus.for_training(1).splits
    assert {name: np.bincount(split.labels).tolist() for name, split in splits.items()} == {
        "train": [240, 60],
        "dev": [80, 20],
        "test": [80, 20],
    }
    assert contents(corpus.for_training(1)) == contents(Corpus("c", splits))
    assert contents(corpus.for_training(2)) != contents(Corpus("c", splits))


def test_only_missing_splits_are_drawn():
    test = numbered(3, 3)
    splits = Corpus("c", {"train": numbered(50, 50), "test": test}).for_training().splits
    assert splits["test"] is test
    assert [len(split.texts) for split in splits.values()] == [80, 20, 6]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.booleans())), st.integers(0, 99))
def test_no_text_lies_in_two_splits(copies, seed):
    base = numbered(5, 5)
    texts = [*base.texts, *(f" SAME  {n}" if loud else f"same {n}" for n, loud, _ in copies)]
    labels = np.array([*base.labels, *(label for *_, label in copies)])
    splits = Corpus("c", {"all": Split(texts, labels)}).for_training(seed).splits.values()
    assert sorted(text for split in splits for text in split.texts) == sorted(texts)
    keys = [{tuple(text.lower().split()) for text in split.texts} for split in splits]
    assert sum(map(len, keys)) == len(set().union(*keys))
    assert all(set(split.labels) == {0, 1} for split in splits)


def test_yes_under_approved_is_not_read_as_abusive(tmp_path):
    file = tmp_path / "forum.csv"
    file.write_text("text,approved\nthanks a lot,yes\nyou fool,no\n")
    with pytest.raises(InputError, match="yes would mean harmless"):
        read_corpora([file], Reading(label_column="approved"))


def test_blank_labels_are_skipped_for_training(tmp_path):
    path = written(tmp_path / "a.csv", "text,label\na,1\nb,\nc,0\n")
    assert contents(read_corpus(path)) == {"all": [("a", 1), ("c", 0)]}
