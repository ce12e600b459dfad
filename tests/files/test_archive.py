import csv
import datetime as dt
import io
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import comity
from comity import archive
from comity.archive import score_file
from comity.files import Source, decoding, read_columns, write_table

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
GERMAN = "Das ist wirklich ein sehr schöner Tag und ich freue mich auf das Wochenende"
ENDINGS = ["csv", "tsv", "json", "jsonl.gz", "parquet", "xlsx"]


@pytest.fixture(scope="module")
def model():
    return comity.load()


@pytest.mark.parametrize("target", ENDINGS)
@pytest.mark.parametrize("origin", ENDINGS)
def test_every_format_to_every_other(model, origin, target, tmp_path):
    texts, source, output = [RUDE, "NA", GERMAN], tmp_path / f"a.{origin}", tmp_path / f"b.{target}"
    write_table(source, {"id": ["007", "1e3", "x"], "text": texts})
    assert score_file(model, source, output) == archive.Tally(3, flagged=1, unsupported=1)
    got = read_columns(output)
    assert list(got) == ["id", "text", "score", "flagged", "supported", *model.attribute_names]
    assert (got["id"], got["text"]) == (["007", "1e3", "x"], texts)
    assert float(got["score"][0]) == pytest.approx(model.score(RUDE).score, abs=1e-5)
    assert got["score"][2] in (None, "")
    assert [str(flag).lower() for flag in got["supported"]] == ["true", "true", "false"]


@pytest.mark.parametrize("target", ENDINGS)
def test_a_file_of_no_rows(model, target, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n")
    score_file(model, tmp_path / "a.csv", tmp_path / f"b.{target}")
    assert read_columns(tmp_path / f"b.{target}", ["text"]) == {"text": []}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_rows_are_copied_as_written(model, encoding, tmp_path):
    lines = ['"id";Text;;', '"007";=1+1;1,50;', '8;"café ""a""\nb"; NA ;']
    (tmp_path / "a.csv").write_bytes("\r\n".join(lines).encode(encoding))
    score_file(model, tmp_path / "a.csv", tmp_path / "b.csv")
    written = (tmp_path / "b.csv").read_bytes()
    assert written.startswith(lines[0].encode(encoding))
    rows = written.decode(encoding).split("\r\n")
    assert [row.rsplit(";", 8)[0] for row in rows] == [*lines, ""]


@pytest.mark.parametrize("lines", [["id, text", "1, hello"], ["text", "well, hello"]])
def test_results_follow_the_separator_of_the_rows(model, lines, tmp_path):
    (tmp_path / "a.csv").write_text("\n".join(lines))
    score_file(model, tmp_path / "a.csv", tmp_path / "b.csv")
    got = read_columns(tmp_path / "b.csv")
    assert (got["text"], got["flagged"]) == (read_columns(tmp_path / "a.csv")["text"], ["false"])


def test_formulas_in_csv_can_be_escaped(model, tmp_path):
    (tmp_path / "a.csv").write_text("text\n=1+1\n")
    score_file(model, tmp_path / "a.csv", tmp_path / "b.csv", escape_formulas=True)
    assert read_columns(tmp_path / "b.csv")["text"] == ["'=1+1"]


def test_json_records_are_copied_as_written(model, tmp_path):
    lines = ['{"id": 123456789012345678901234567890, "text": "\\ud83d"}', '{"text":"b","n":1.10}']
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    score_file(model, tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    written = (tmp_path / "b.jsonl").read_text().splitlines()
    assert [line.partition(',"score"')[0] + "}" for line in written] == lines


@pytest.mark.parametrize("target", ["jsonl", "csv", "parquet"])
def test_a_column_called_score_is_kept_even_if_it_appears_late(
    model, target, tmp_path, monkeypatch
):
    monkeypatch.setattr(decoding, "PIECE_BYTES", 200)
    records = [{"text": KIND, "n": 1}] * 20 + [{"text": RUDE, "n": "x", "score": 7}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert score_file(model, tmp_path / "a.jsonl", tmp_path / f"b.{target}").comments == 21
    got = read_columns(tmp_path / f"b.{target}")
    assert got["score"][0] in (None, "")
    assert (int(got["score"][-1]), got["n"][-1]) == (7, "x")
    assert float(got["comity_score"][0]) < 0.5 < float(got["comity_score"][-1])


def test_parquet_keeps_its_types(model, tmp_path):
    table = pa.table(
        {
            "text": pa.array([RUDE, None]).dictionary_encode(),
            "id": pa.array([2**62 + 1, None]),
            "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "price": [Decimal("1.10"), None],
            "tags": [[{"a": 1}], []],
        },
        metadata={"origin": "forum"},
    )
    pq.write_table(table, tmp_path / "a.parquet")
    score_file(model, tmp_path / "a.parquet", tmp_path / "b.parquet")
    got = pq.read_table(tmp_path / "b.parquet")
    assert got.select(table.column_names).equals(pq.read_table(tmp_path / "a.parquet"))
    assert got.schema.metadata == {b"origin": b"forum"}
    assert got["flagged"].to_pylist() == [True, False]
    score_file(model, tmp_path / "a.parquet", tmp_path / "b.xlsx")
    assert read_columns(tmp_path / "b.xlsx")["id"] == [str(2**62 + 1), None]


def test_a_workbook_keeps_its_types(model, tmp_path):
    rows = [
        ("text", "id", "n", "seen", "at"),
        (KIND, "007", 3, True, dt.datetime(2024, 5, 1, 12, 30)),
        (42, None, 1.5, False, dt.datetime(2024, 5, 2)),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    score_file(model, tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    assert [row[:5] for row in openpyxl.load_workbook(tmp_path / "b.xlsx").active.values] == rows
    score_file(model, tmp_path / "a.xlsx", tmp_path / "b.parquet")
    assert read_columns(tmp_path / "b.parquet")["at"] == [rows[1][4], rows[2][4]]


def test_workers_keep_the_order_and_the_threshold(model, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PIECE_BYTES", 1000)
    monkeypatch.setattr(archive, "_ALONE_CHARS", 0)
    texts = [f"{RUDE if n % 3 else KIND} {n}" for n in range(500)]
    write_table(tmp_path / "a.csv", {"text": texts})
    progress = []
    tally = score_file(
        model.with_threshold(0),
        tmp_path / "a.csv",
        tmp_path / "b.csv",
        workers=2,
        on_progress=lambda *step: progress.append(step),
    )
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text().splitlines()))
    assert [row["text"] for row in rows] == texts
    scores = [float(row["score"]) for row in rows]
    np.testing.assert_allclose(scores, model.score_many(texts).scores, atol=1e-5)
    assert (tally.flagged, progress[-1]) == (500, (500, 1.0))


@pytest.mark.parametrize("target", ["jsonl", "parquet"])
def test_unnamed_columns_get_names_where_the_format_needs_them(model, target, tmp_path):
    (tmp_path / "a.csv").write_text("text,,\nhi,x,y\n")
    score_file(model, tmp_path / "a.csv", tmp_path / f"b.{target}")
    got = read_columns(tmp_path / f"b.{target}")
    assert (got["column_2"], got["column_3"]) == (["x"], ["y"])


@pytest.mark.parametrize("format", ["json", "parquet", "xlsx"])
def test_a_stream_that_is_broken_off_does_not_open(model, format, tmp_path):
    def interrupt(rows, share):
        raise KeyboardInterrupt

    write_table(source := tmp_path / f"a.{format}", {"text": [RUDE, KIND]})
    whole, broken = io.BytesIO(), io.BytesIO()
    score_file(model, source, whole)
    with pytest.raises(KeyboardInterrupt):
        score_file(model, source, broken, on_progress=interrupt)
    assert read_columns(Source(io.BytesIO(whole.getvalue()), source.name))["flagged"] == [1, 0]
    with pytest.raises(comity.InputError):
        read_columns(Source(io.BytesIO(broken.getvalue()), source.name))
