import zipfile

import pytest

from comity.errors import InputError
from comity.evaluation.corpora import glove
from comity.evaluation.corpora.glove import read_glove


def read(tmp_path, text):
    (tmp_path / "vectors.txt").write_bytes(text.encode())
    return read_glove(tmp_path / "vectors.txt")


@pytest.mark.parametrize(
    "text",
    [
        'the 0.5 -1\n" 2e-1 3\n# 4 5\n',
        '\ufeffthe 0.5 -1 \r\n\r\n" 2e-1 3 \r\n# 4 5',
        '3 2\nthe\t0.5\t-1\n" 0.2 3\nThe 9 9\n# 4 5\n',
    ],
)
def test_text_files(tmp_path, text):
    vectors = read(tmp_path, text)
    assert vectors.words == ["the", '"', "#"]
    assert vectors.table.ravel() == pytest.approx([0.5, -1, 0.2, 3, 4, 5])


def test_words_may_be_numbers_or_hold_spaces(tmp_path):
    assert read(tmp_path, "1990 1 2\n. . . 3 4\nnan 5 6\n").words == ["1990", ". . .", "nan"]


def test_a_larger_set_is_cut_to_its_commonest_words(tmp_path, monkeypatch):
    monkeypatch.setattr(glove, "MAX_WORDS", 3)
    monkeypatch.setattr(glove, "_BLOCK_LINES", 2)
    vectors = read(tmp_path, "".join(f"w{n} {n}\n" for n in range(9)))
    assert (vectors.words, vectors.table.tolist()) == (["w0", "w1", "w2"], [[0], [1], [2]])


def test_a_zip_gives_the_width_asked_for_or_200(tmp_path):
    path = tmp_path / "glove.6B.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for width in (50, 200):
            archive.writestr(f"glove.6B.{width}d.txt", "the" + " 0.1" * width + "\n")
    assert read_glove(path).table.shape == (1, 200)
    assert read_glove(path, width=50).table.shape == (1, 50)
    with pytest.raises(InputError, match="--width: 50, 200"):
        read_glove(path, width=100)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a whole zip"):
        read_glove(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nb 1 2 3\n", "line 2: the vectors are of uneven width"),
        ("a 1 2\nb\n", "line 2: the vectors are of uneven width"),
        ("a 1 2\nb 1 x\n", "line 2: expected a word and its numbers"),
        ("a 1 2\n\nb nan 2\n", "line 3: expected a word and its numbers"),
        ("text,label\n", "line 1: expected a word and its numbers"),
        ("", "no word vectors"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
