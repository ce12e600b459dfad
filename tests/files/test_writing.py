import csv
import datetime as dt
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from comity import InputError
from comity.files import Source, check_output, read_columns, read_comments, write_table
from comity.files.results import with_results

FORMULAS = ["=1+1", "{=A1}", "@SUM(A1)", "-2+cmd|' /C calc'!A0", "<r><t>x</t></r>", "http://a.b"]
AWKWARD = st.text(st.sampled_from('ab ,;|\t"\r\n\\\x00\x1b\u2028é😀_x0D'), max_size=12).filter(
    lambda text: not re.search(r"\t0+[\r\n]", text)  # In TSV, this reads as well as two rows.
)


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(texts=st.lists(AWKWARD, max_size=5))
@example(texts=["\t\r", "if x:\treturn\nelse"])
def test_any_text_comes_back(format, texts):
    stream = io.BytesIO()
    write_table(stream, {"text": texts, "id": range(len(texts))}, format=format)
    assert read_comments(Source(io.BytesIO(stream.getvalue()), format=format)) == texts


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(0, 1)))
@example([0, 1, 0.99999996, 0.0009999, 1e-7])
def test_results_are_spelt_to_seven_decimals(scores):
    scores = np.round([*scores, np.nan], 7)
    rows = ["é\0\1"] * len(scores)
    data = with_results(rows, [scores, scores > 0.5], leads=",;", missing="null", end="\n")
    expected = "".join(f"é\0\1,{score:.7f};{score > 0.5}\n" for score in scores)
    assert data.decode() == expected.lower().replace("nan", "null")


def test_formulas_stay_text_in_a_workbook(tmp_path):
    write_table(tmp_path / "a.xlsx", {"text": FORMULAS})
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [
        (text, "s", None) for text in FORMULAS
    ]


def test_only_formulas_are_escaped_in_csv(tmp_path):
    harmless = ["@ann hi (again)!", "+1", "- a list"]
    write_table(tmp_path / "a.csv", {"text": ["=1+1", *FORMULAS[2:4], *harmless]})
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row["text"] for row in rows] == ["'=1+1", *(f"'{f}" for f in FORMULAS[2:4]), *harmless]


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.parquet", "a.xlsx"])
def test_arrays_are_written_with_nan_as_missing(name, tmp_path):
    write_table(tmp_path / name, {"score": np.array([0.5, np.nan]), "n": np.array([1, 2])})
    assert read_columns(tmp_path / name) == {"score": [0.5, None], "n": [1, 2]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        pytest.param("a.xlsx", "a" * 40_000, "row 2: a cell has 40,000 characters", id="long"),
        ("a.csv", "half \ud83d", "row 2: .* can't be written"),
        ("a.parquet", "half \ud83d", "row 2: .* can't be written"),
        ("a.xlsx", "half \ud83d", "row 2: .* can't be written"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(name, text, message, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / name, {"text": ["fine", text]})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_bad_output_paths(tmp_path):
    (source := tmp_path / "a.csv").touch()
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    for name, message in [
        ("link.csv", "also the input"),
        ("folder.csv", "not a regular file"),
        ("a.pdf", "which format"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, source)


def test_a_folder_that_cannot_be_written_to_is_named(tmp_path, monkeypatch):
    def refuse(path, mode):
        raise PermissionError(13, "Permission denied", path)

    monkeypatch.setattr(Path, "mkdir", lambda *_, **__: None)
    monkeypatch.setattr("os.mkdir", refuse)
    with pytest.raises(PermissionError) as caught:
        write_table(tmp_path / "a.csv", {"text": ["a"]})
    assert caught.value.filename == str(tmp_path / "a.csv")


def test_a_sheet_never_drops_columns(tmp_path):
    with pytest.raises(InputError, match="16,385 columns"):
        write_table(tmp_path / "a.xlsx", {f"c{n}": [n] for n in range(16_385)})


def test_times_that_excel_would_change_become_text(tmp_path):
    times = [dt.datetime(1900, 1, 1, 5), dt.datetime(1901, 1, 1, 5)]
    write_table(tmp_path / "a.xlsx", {"at": times})
    assert read_columns(tmp_path / "a.xlsx")["at"] == ["1900-01-01 05:00:00", times[1]]
