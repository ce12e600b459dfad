import json
from pathlib import Path

import pytest

import comity
from comity.cli import main
from comity.files import read_columns, write_table

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*args, code=0):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, args)))
        assert exit.value.code == code
        return capsys.readouterr()

    return run


def test_the_example_community(run):
    shown = run("adapt", EXAMPLES / "decisions.csv", "--out", "ours", "--report", "ours.html").out
    for text in (shown, Path("ours.html").read_text("utf-8")):
        assert "left out of the fit" in text
        assert "barnacle" in text
    verdicts = comity.load("ours").score_many(["what a barnacle", "holy shit, we won"])
    assert verdicts.flagged.tolist() == [True, False]
    threats = ["I will rape you", "kill yourself", "I will find you and kill you", "fuck you"]
    assert comity.load("ours").score_many(threats).flagged.all()
    sheet = run("suggest", EXAMPLES / "comments.csv", "--model", "ours", "--count", 5).out
    assert len(sheet.splitlines()) == 6


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
def test_partly_filled_sheets_are_read_back(run, community, ending):
    texts, labels = community.decisions()
    answers = dict(zip(texts, labels, strict=True))
    write_table("pool.csv", {"text": texts})
    sheets, asked = [], []
    for sheet in (f"one.{ending}", f"two.{ending}"):
        skips = [part for earlier in sheets for part in ("--skip", earlier)]
        run("suggest", "pool.csv", "--count", 60, "--output", sheet, *skips)
        picked = read_columns(sheet)["text"]
        write_table(
            sheet, {"label": [*map(answers.get, picked[:50]), *[None] * 10], "text": picked}
        )
        sheets.append(sheet)
        asked += picked
    assert len(set(asked)) == 120
    result = run("adapt", *sheets, "--out", "ours", "--json")
    assert json.loads(result.out)["comments"] == 100
    assert "Skipped 20" in result.err


def test_comments_stay_text_in_the_terminal_and_the_report(run, community):
    texts, labels = community.decisions()
    hostile = "<script>x</script> [bold] \x1b[2J pineapple zorblat you stupid idiot"
    write_table("in.jsonl", {"text": [*texts, hostile], "label": [*labels, 0]})
    shown = run("adapt", "in.jsonl", "--out", "ours", "--report", "r.html").out
    assert "[bold]" in shown
    assert "\x1b" not in shown
    assert "&lt;script&gt;" in Path("r.html").read_text("utf-8")


def test_classes_need_no_option(run, community):
    texts = community.holding(["pineapple"], 30) + community.insults(30) + community.plain(60)
    write_table("in.csv", {"text": texts, "label": ["Fruit"] * 30 + ["rude"] * 30 + ["none"] * 60})
    shown = run("adapt", "in.csv", "--out", "ours").out
    assert "Fruit (abusive), none (harmless), rude (abusive)" in shown


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["adapt", "in.csv", "--out", "ours"], "in.csv, row 3: can't tell whether"),
        (["adapt", "in.csv", "--out", "."], "would remove in.csv"),
        (["adapt", "in.csv", "--out", "ours", "--report", "in.csv"], "ends in .html"),
        (["adapt", "in.csv", "--out", "ours", "--report", "ours/r.html"], "only the model"),
        (["adapt", "in.csv", "--out", "ours", "--positive", "1"], "Too few labels"),
        (["suggest", "in.csv", "--output", "in.csv"], "may hold labels"),
        (["suggest", "in.csv", "--skip", "in.csv"], "no comment left"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(run, args, message):
    content = "text,label\nhello,1\nthere,perhaps\n"
    Path("in.csv").write_text(content)
    error = run(*args, code=1).err
    assert message in error
    assert error.count("\n") == 1
    assert [path.read_text() for path in Path().iterdir()] == [content]


def test_positive_settles_a_column_called_approved(run, community):
    texts, labels = community.decisions()
    write_table("in.csv", {"text": texts, "approved": [1 - label for label in labels]})
    command = ["adapt", "in.csv", "--label-column", "approved", "--out", "ours", "--json"]
    assert "--positive 0" in run(*command, code=1).err
    assert json.loads(run(*command, "--positive", 0).out)["abusive"] == sum(labels)
