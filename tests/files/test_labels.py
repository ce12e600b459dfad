import numpy as np
import pytest

from comity import InputError
from comity.files import parse_labels, read_labelled


@pytest.mark.parametrize(
    "pair",
    [
        (1, 0),
        ("1.0", "0.0"),
        ("1.000000e+00", "0E+00"),
        ("t", "f"),
        ("WAHR", "FALSCH"),
        (True, False),
        ("TRUE", "False"),
        (" Yes ", "NO"),
        ("Toxic", "OK"),
        ("rejected", "Approved"),
        np.array([1, 0], np.float32),
        np.array([True, False]),
    ],
)
def test_labels_as_people_write_them(pair):
    assert parse_labels(pair).tolist() == [1, 0]


@pytest.mark.parametrize("label", ["spam", 2, -1, 0.7, "1,000", "1e1", "", None, float("nan")])
def test_other_labels_are_never_guessed(label):
    with pytest.raises(InputError, match=r"labels\[1\]"):
        parse_labels([0, label])


def test_positive_names_the_abusive_labels():
    assert parse_labels(["Hate", "none", "RUDE"], positive=["hate", "rude"]).tolist() == [1, 0, 1]
    assert parse_labels(["0", "1"], positive=0).tolist() == [1, 0]
    with pytest.raises(InputError, match="No label is 'hat'"):
        parse_labels(["hate", "none"], positive="hat")


@pytest.mark.parametrize(
    "heading", ["approved", "Is Published", "comment_approved", "isOk", "non-toxic"]
)
def test_yes_under_a_harmless_heading_is_not_taken_for_abuse(tmp_path, heading):
    path = tmp_path / "a.csv"
    path.write_text(f"text,{heading}\nthanks,1\nidiot,0\n")
    with pytest.raises(InputError, match="would mean harmless"):
        read_labelled(path, label_column=heading)
    assert read_labelled(path, label_column=heading, positive=["0"]).labels.tolist() == [0, 1]


def test_excels_separator_line_marks_csv_whatever_the_name(tmp_path):
    (tmp_path / "export").write_text("sep=;\ntext;label\nthanks;0\n")
    assert read_labelled(tmp_path / "export").texts == ["thanks"]


@pytest.mark.parametrize("heading", ["not_approved", "unsafe", "Not OK", "broken_rule"])
def test_yes_under_other_headings_is_abuse(tmp_path, heading):
    path = tmp_path / "a.csv"
    path.write_text(f"text,{heading}\nthanks,0\nidiot,1\n")
    assert read_labelled(path, label_column=heading).labels.tolist() == [0, 1]


def test_a_slip_in_one_of_several_positives_is_refused():
    labels = ["visible", "deleted", "spam"]
    with pytest.raises(InputError, match="No label is 'delted'"):
        parse_labels(labels, positive=["delted", "spam"])
    assert parse_labels(labels, positive=["deleted", "hate"]).tolist() == [0, 1, 0]
