import gzip
import io
import json
import logging

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity import InputError
from comity.files import (
    Source,
    decoding,
    delimited,
    open_table,
    read_columns,
    read_comments,
    read_labelled,
    write_table,
)

TEXTS = ["you’re a café, “no”", "NA", "007", "two\nlines"]
LABELS = [1, 0, 0, 1]
CLEAN = 'id,text,label\n1,"you’re a café, “no”",1\n2,NA,0\n3,007,0\n4,"two\nlines",1\n'
SEMICOLONS = 'id;text;label\r\n1;you’re a café, “no”;1\r\n2;NA;0\r\n3;007;0\r\n4;"two\nlines";1\r\n'
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAVED_AS = {
    "clean.csv": CLEAN.encode(),
    "UPPER.CSV": CLEAN.replace("id,text,label", "ID, Text ,LABEL").encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": SEMICOLONS.encode("cp1252"),
    "hint.csv": ("sep=;\r\n" + SEMICOLONS).encode(),
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "mac.csv": SEMICOLONS.replace("\r\n", "\r").encode("mac-roman"),
    "titles.csv": ("Comments,,\nExported,2024-05-01,\n,,\n" + CLEAN).encode(),
    "blanks.csv": (CLEAN.replace("\n2,", "\n\n,,\n2,") + ",,\n\n").encode(),
    "trailing.csv": CLEAN.replace("NA,0", "NA,0,,").encode(),
    "spaces.csv": 'text, label\n"you’re a café, “no”", 1\nNA, 0\n007, 0\n"two\nlines", 1'.encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "joined.csv": CLEAN.replace("3,007", "id,text,label\n3,007").encode(),
    "joined-bom.csv": CLEAN.replace("3,007", "\ufeffid,text,label\n3,007").encode("utf-8-sig"),
    "titles.txt": ("Comments in May\r\n\r\n" + SEMICOLONS.replace(";", "\t")).encode("utf-16"),
    "bars.txt": SEMICOLONS.replace(";", "|").encode(),
    "no-ending": CLEAN.encode(),
    "lines.jsonl": JSON_LINES.encode("utf-8-sig"),
    "lines.json": JSON_LINES.encode(),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "array.jsonl": json.dumps(RECORDS).encode(),
    "wrapped.json": json.dumps({"count": 4, "comments": RECORDS}, indent=2).encode(),
    "nested.json": json.dumps({"data": {"users": [{"id": 1}], "posts": RECORDS}}).encode(),
    "graphql.json": json.dumps({"data": {"comments": RECORDS}}).encode(),
    "api.json": json.dumps({"message": "success", "data": RECORDS}).encode(),
    "one-line": json.dumps({"comments": RECORDS}).encode(),
    "jq.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "split.json": json.dumps(
        {"columns": ["text", "label"], "data": list(zip(TEXTS, LABELS, strict=True))}
    ).encode(),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}).encode(),
    "pandas.json": json.dumps(
        {"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}
    ).encode(),
}


def upload(name, data, **options):
    return Source(io.BytesIO(data.encode() if isinstance(data, str) else data), name, **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    for file in (tmp_path / name, upload(name, SAVED_AS[name])):
        data = read_labelled(file)
        assert (data.texts, data.labels.tolist()) == (TEXTS, LABELS)


@pytest.mark.parametrize("name", ["clean.csv", "blanks.csv", "lines.jsonl", "array.json"])
@pytest.mark.parametrize("piece_bytes", range(20, 30))
def test_rows_survive_being_cut_between_pieces(name, piece_bytes, monkeypatch):
    whole = read_labelled(upload(name, SAVED_AS[name]))
    monkeypatch.setattr(decoding, "PIECE_BYTES", piece_bytes)
    cut = read_labelled(upload(name, SAVED_AS[name], encoding="utf-8"))
    assert (cut.texts, cut.rows) == (whole.texts, whole.rows)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    header=st.sampled_from(["text", "id,text", "id, text", "id\ttext", "text;"]),
    parts=st.lists(
        st.sampled_from(
            [*'a1 ,;\t"\n\r', "\r\n", '""', '" "', "1,a\n", '1,"a"\n', "1\ta\n", "id,text\n"]
        )
    ),
)
def test_the_pattern_for_plain_rows_agrees_with_the_csv_module(header, parts):
    def read():
        try:
            with open_table(upload("a.csv", f"{header}\n{''.join(parts)}", encoding="utf-8")) as t:
                cells = range(len(t.columns))
                return [r for b in t.blocks() for r in zip(b.rows, b.native, *map(b.column, cells))]  # noqa: B905
        except InputError as error:
            return str(error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_MAX_PLAIN_COLUMNS", 0)
        expected = read()
    assert read() == expected


def test_a_stray_quotation_mark_does_not_hold_up_the_rest_of_a_tsv(monkeypatch):
    monkeypatch.setattr(decoding, "PIECE_BYTES", 500)
    monkeypatch.setattr(delimited, "MAX_ROW_CHARS", 2000)
    data = 'id\ttext\n1\t"open\n' + "2\tfine\n" * 1000
    assert read_comments(upload("a.tsv", data)) == ['"open'] + ["fine"] * 1000


def test_parquet_text_stored_as_bytes(tmp_path):
    columns = {"text": ["café".encode(), None], "label": [b"1", b"0"], "key": [b"\xff", b"a"]}
    write_table(tmp_path / "a.parquet", columns)
    data = read_labelled(tmp_path / "a.parquet")
    assert (data.texts, data.labels.tolist()) == (["café", ""], [1, 0])
    write_table(tmp_path / "a.csv", read_columns(tmp_path / "a.parquet"))
    assert (tmp_path / "a.csv").read_text("utf-8") == "text,label,key\ncafé,1,/w==\n,0,YQ==\n"


@pytest.mark.parametrize(
    "cells", [pa.array([b"a", b"\xe9"]).view(pa.string()), pa.array([0, 2**60], pa.timestamp("ms"))]
)
def test_a_parquet_value_that_python_cannot_hold_is_named(tmp_path, cells):
    pq.write_table(pa.table({"odd": cells}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="row 2: 'odd' has a value"):
        read_columns(tmp_path / "a.parquet")


def test_comments_that_start_on_a_new_line_stay_on_the_quick_path():
    with open_table(upload("a.csv", 'text,n\na,1\n"\nb",2\nc,3\n')) as table:
        assert [list(block.rows) for block in table.blocks()] == [[2, 3, 4]]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert read_labelled(upload("a.csv", SAVED_AS["blanks.csv"])).rows == [2, 5, 6, 7]


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.csv", 'text\none\n""\n\ntext\n', ["one", "", "text"]),
        ("a.csv", 'text\nwell, no\n"a;b"\n', ["well, no", "a;b"]),
        ("a.csv", 'id,text\n1,say \\"hi\\"\n2,"C:\\"\n', ['say \\"hi\\"', "C:\\"]),
        ("a.json", '{"message": "a", "replies": [{"message": "b"}]}', ["a"]),
        ("a.csv", "sep=,\ntext\na;b\n", ["a;b"]),
        ("a.txt", "hi\ntext,please\n", ["hi", "text,please"]),
        ("a.csv", ",text\n0,hello\n1,text\n", ["hello", "text"]),
        ("a.csv", "id,tweet_text,tweet_id\n1,hi,2\n", ["hi"]),
        ("a.csv", "nr,Kommentar\n1,guten Tag\n2,comment\n", ["guten Tag", "comment"]),
        ("a.csv", "text,comment\nhi,note\n", ["hi"]),
        ("a.csv", "text\nred \x1b[31m\x00\x07\n", ["red \x1b[31m\x00\x07"]),
        ("a.tsv", 'id\ttext\n1\t"Hi" he said\n2\t"open\n', ['"Hi" he said', '"open']),
        ("a.tsv", 'id\ttext\n1\t"open\n2\tclose"\n', ['"open', 'close"']),
        ("a.txt", "hello, comment\r\n\r\nb\u2028c", ["hello, comment", "", "b\u2028c"]),
        ("a.txt", "", []),
        ("a.json", "[ ]", []),
        ("a.json", '["a", "b"]', ["a", "b"]),
        ("a.json", '{"text": "a", "tags": ["b"]}', ["a"]),
        ("a.jsonl", '{"text":null}\n{"text":42}\n{"text":"\\ud83d","x":NaN}', ["", "42", "\ud83d"]),
    ],
)
def test_awkward_comments(name, data, expected):
    assert read_comments(upload(name, data)) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "", "a.csv: it is empty"),
        ("a.csv", "id,n\n1,2\n", "which column holds the comments, among 'id', 'n'"),
        ("a.csv", "1,you are wrong\n2,no you are\n", "The first row must name the columns"),
        ("a.json", '[{"content": {"rendered": "hi"}}]', "row 1: 'content' .* Flatten nested"),
        ("a.csv", "body,message\na,b\n", "among 'body', 'message'"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "a.csv, row 3: it has 3 cells, but the header has 2"),
        ("a.csv", "id,text,n\n1,first\nsecond,0\n", "row 2: it has 2 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "row 3: a quotation mark is opened and never"),
        ("a.csv", 'id,text\n1,"a" b\n', "row 2: a quotation mark in a cell is not doubled"),
        ("a.csv", 'id,text\n1,"a \\"b\\" c"\n', "row 2: .* A backslash is no escape"),
        ("a.csv", bytes(range(256)), "a.csv: this is a binary file"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.txt: line 1 is not utf-8 text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "damaged or cut short"),
        ("a.parquet", "text\nhi\n", "not a Parquet file"),
        ("a.xlsx", "text\nhi\n", "not a workbook"),
        ("a.jsonl", '{"text":"a"}\n\n{"text":\n', "a.jsonl, row 3: this is not valid JSON"),
        ("a.jsonl", '{"text":"a"}\n{"id":2}\n', "row 2: it has no 'text'"),
        ("a.jsonl", '{"text":["a"]}\n', "row 1: 'text' does not hold text"),
        ("a.json", '[{"text":"a"}, 3]', "row 2: it is neither a JSON object nor a string"),
        ("a.json", '[{"text":"a"}, {"text":"b"}', "row 2: the array is cut short"),
        ("a.json", '[{"text":"a"}] [{"text":"b"}]', "more text follows"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a.csv", "text\na\n" + "b" * 1_000_001, "row 3: the comment has", id="long"),
    ],
)
def test_bad_input_names_the_file_the_row_and_the_cause(name, data, message):
    with pytest.raises(InputError, match=message):
        read_comments(upload(name, data))


def test_a_guessed_encoding_is_reported_and_can_be_overruled(caplog):
    data = "text\nты дурак\n".encode("cp1251")
    with caplog.at_level(logging.WARNING):
        read_comments(upload("a.csv", data))
    assert "--encoding" in caplog.text
    assert read_comments(upload("a.csv", data, encoding="cp1251")) == ["ты дурак"]
    for name in ("hex", "idna"):
        with pytest.raises(InputError, match="not the name of an encoding"):
            read_comments(upload("a.csv", data, encoding=name))


@pytest.mark.parametrize("text", ["café", "don’t", "€5", "you’re a café, “no”"])
@pytest.mark.parametrize(
    ("encoding", "end"),
    [("cp1252", "\r\n"), ("cp1252", "\r\r\n"), ("cp1252", "\n"), ("mac-roman", "\r")],
)
def test_a_tiny_file_in_an_old_encoding(text, encoding, end):
    assert read_comments(upload("a.csv", f'text{end}"{text}"{end}'.encode(encoding))) == [text]


def test_a_workbook_with_titles_and_other_sheets():
    rows = [["Comments"], [], ["Id", "Comment", "Label"], [1, 42, True], [], [2, "007", False]]
    data = read_labelled(upload("a.xlsx", workbook(Notes=[["Read me"]], May=rows)))
    assert (data.texts, data.labels.tolist(), data.rows) == (["42", "007"], [1, 0], [4, 6])
    both = workbook(May=rows, June=[["text"], ["hi"]])
    with pytest.raises(InputError, match="--sheet: 'May', 'June'"):
        read_comments(upload("a.xlsx", both))
    assert read_comments(upload("a.xlsx", both, sheet="june")) == ["hi"]


def test_a_workbook_with_a_far_cell_is_refused_before_memory_runs_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD100000"] = "text"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_comments(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.xlsx"])
def test_the_size_limit_counts_unpacked_bytes(name, tmp_path):
    write_table(tmp_path / name, {"text": ["a" * 1000] * 1000})
    with pytest.raises(InputError, match="unpacks to more than"):
        read_comments(Source(tmp_path / name, max_bytes=100_000))


def test_blank_labels_are_refused_or_skipped():
    sheet = "text,label\na,Spam\nb, \nc,fine\n"
    with pytest.raises(InputError, match="row 3: the label is blank"):
        read_labelled(upload("a.csv", sheet))
    data = read_labelled(upload("a.csv", sheet), skip_blank=True)
    assert (data.values, data.rows, data.skipped) == (["Spam", "fine"], [2, 4], 1)
    with pytest.raises(InputError, match=r"a\.csv, row 2: .*'Spam'.*--positive"):
        _ = data.labels


def test_named_columns_include_keys_that_appear_late():
    lines = '{"text":"a"}\n' * 20_000 + '{"text":"b","Late":1}\n'
    columns = read_columns(upload("a.jsonl", lines), ["late", "text"])
    assert {name: cells[-2:] for name, cells in columns.items()} == {
        "late": [None, 1],
        "text": ["a", "b"],
    }


@pytest.mark.parametrize(
    ("content", "comments"),
    [
        ('post_id\tpost_text\n1\t"two\nlines"\n', ["two\nlines"]),
        ("comment_ID,comment_content\n1,hi\n", ["hi"]),
        ('id,author,Post Text\n1,bob,"two\nlines"\n', ["two\nlines"]),
        ("ok,nice comment\nthanks\n", ["ok,nice comment", "thanks"]),
    ],
)
def test_a_txt_file_is_a_table_only_if_its_top_names_columns(tmp_path, content, comments):
    (tmp_path / "a.txt").write_text(content, "utf-16")
    assert read_comments(tmp_path / "a.txt") == comments
