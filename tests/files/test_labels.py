import numpy as np
import pytest

from comity import InputError
from comity.files import parse_labels


@pytest.mark.parametrize(
    "pair",
    [
        (1, 0),
        ("1.0", "0.0"),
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


@pytest.mark.parametrize("label", ["spam", 2, -1, 0.7, "1,000", "", None, float("nan")])
def test_other_labels_are_never_guessed(label):
    with pytest.raises(InputError, match=r"labels\[1\]"):
        parse_labels([0, label])


def test_positive_names_the_abusive_labels():
    assert parse_labels(["Hate", "none", "RUDE"], positive=["hate", "rude"]).tolist() == [1, 0, 1]
    assert parse_labels(["0", "1"], positive=0).tolist() == [1, 0]
    with pytest.raises(InputError, match="No label is 'hat'"):
        parse_labels(["hate", "none"], positive="hat")
