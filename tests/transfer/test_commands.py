import json
import re

import pytest

import comity
from comity.cli import main
from comity.files import write_table
from comity.training import loop
from comity.training.study.results import PAPER_F1

SMALL = ["--vectors", "glove.txt", "--cells", "6", "--batch-size", "32", "--learning-rate", "0.03"]
BOTH = ["--source", "source.csv", "--target", "tweets.csv"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, make_corpus, vectors):
    monkeypatch.chdir(tmp_path)
    source, target = (make_corpus(w, n).splits["all"] for w, n in [("moron", 150), ("turnip", 100)])
    write_table("source.csv", {"text": source.texts, "label": source.labels})
    classes = [("none", "sexism")[label] for label in target.labels]
    write_table("tweets.csv", {"tweet": target.texts, "class": classes})
    rows = zip(vectors.words, vectors.table.astype(str), strict=True)
    (tmp_path / "glove.txt").write_text("".join(f"{w} {' '.join(row)}\n" for w, row in rows))

    def run(*args):
        with pytest.raises(SystemExit) as stopped:
            main(args)
        return stopped.value.code, *capsys.readouterr()

    return run


def forbid_training(monkeypatch):
    monkeypatch.setattr(loop, "_train_epoch", lambda *_: pytest.fail("An epoch was trained."))


def test_train_writes_a_model_that_scores_and_a_report(run, tmp_path):
    extra = ["--operator", "adaptation", "--fine-tune", "--epochs", "8", "--report", "curves.html"]
    code, out, _ = run("train", *BOTH, *SMALL, *extra, "--out", "model", "--json")
    found = json.loads(out)
    assert code == 0
    assert [stage["name"] for stage in found["stages"]] == ["source", "fine-tune"]
    assert found["test"]["weighted_f1"] > 0.9
    assert comity.load("model").score("the turnip is new").flagged
    charts = (tmp_path / "curves.html").read_text("utf-8").split("<svg")[1:]
    assert len(charts) == 4
    epochs = sum(len(stage["epochs"]) for stage in found["stages"])
    assert max(map(int, re.findall(r'"middle">(\d+)<', charts[-1]))) >= epochs


def test_train_starts_from_the_built_in_model_or_a_folder(run):
    assert run("train", *BOTH, "--epochs", "1", "--out", "first")[0] == 0
    code, out, _ = run("train", *BOTH[2:], "--epochs", "1", "--from", "first", "--out", "second")
    assert code == 0
    assert "Weighted F1" in out
    models = [comity.load(folder) for folder in (None, "first", "second")]
    assert len({model.network.hash for model in models}) == 3
    assert models[2].attribute_names == models[0].attribute_names


@pytest.mark.parametrize(
    ("files", "extra", "message"),
    [
        ({"tweets.csv": "text,label\n" + "so good,0\n" * 50}, [], "only harmless comments"),
        ({"tweets.csv": "text,label\nso good,0\nso bad,1\n"}, [], "too few rows"),
        ({"glove.txt": "the 1 2 3\nmoron 1 2\n"}, [], "line 2: the vectors are of uneven width"),
        ({"glove.txt": "unused 1 2 3\n"}, [], "none of its words has a vector"),
        ({"model": "a file"}, [], "a model is saved as a folder"),
        ({}, ["--from", "other"], "Give only one"),
        ({}, ["--work", "model/work"], "Keep checkpoints elsewhere"),
        ({}, ["--report", "source.csv"], "ends in .html"),
        ({}, ["--resume-epoch", "3"], "checkpoints of 0 epochs"),
        ({}, ["--learning-rate", "0"], "above 0"),
    ],
)
def test_bad_input_is_refused_before_any_training(
    run, tmp_path, monkeypatch, files, extra, message
):
    forbid_training(monkeypatch)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    code, _, error = run("train", *BOTH, *SMALL, "--out", "model", *extra)
    assert code == 1
    assert message in error
    assert error.count("\n") == 1


def test_an_operator_without_its_source_is_refused(run):
    code, _, error = run("train", *BOTH[2:], *SMALL, "--operator", "matching", "--out", "model")
    assert code == 1
    assert "--source" in error


def test_reproduce_trains_shared_stages_once_and_resumes(run, tmp_path, monkeypatch):
    command = ["reproduce", *BOTH, *SMALL, "--epochs", "1", "--seeds", "2", "--out", "study"]
    code, out, _ = run(*command, "--json")
    methods = {row["method"]: row for row in json.loads(out)["methods"]}
    assert code == 0
    assert list(methods) == list(PAPER_F1)
    assert methods["word n-grams"]["weighted_f1"] > 0.7
    assert methods["character n-grams"]["weighted_f1"] > 0.9
    first, second = (seed["stages"]["source"] for seed in methods["adaptation"]["seeds"])
    assert first[0]["dev_loss"] != second[0]["dev_loss"]
    assert methods["adaptation-matching"]["seeds"][0]["stages"]["source"] == first
    assert len(list(tmp_path.glob("study/checkpoints/seed-0/*"))) == 9

    page = (tmp_path / "study/report.html").read_text("utf-8")
    assert page.count("<svg") == 1 + 2 * 2 + 9 * 2
    assert "±" in page
    assert "src=" not in page and "href=" not in page

    forbid_training(monkeypatch)
    assert run(*command)[0] == 0
    again = json.loads((tmp_path / "study/results.json").read_text("utf-8"))["methods"]
    assert again[2:] == list(methods.values())[2:]
