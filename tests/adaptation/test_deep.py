import pytest

import comity
from comity.training import deep


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(deep, "MIN_COMMENTS", 200)


def test_a_winning_network_is_kept(built_in, community, tmp_path, monkeypatch):
    monkeypatch.setattr(deep, "WINNING_MARGIN", -1)
    model, outcome = deep.adapt_deeply(built_in, *community.decisions())
    assert "fine-tuned" in outcome.reason
    assert model.network is not built_in.network
    model.save(tmp_path)
    texts, labels = community.decisions(seed=50)
    assert (comity.load(tmp_path).score_many(texts).flagged == labels).mean() > 0.9
    with pytest.raises(comity.InputError, match="new to the starting model"):
        model.adapt(*community.decisions())


def test_is_left_out_where_it_doesnt_win(built_in, ours, community):
    model, outcome = deep.adapt_deeply(built_in, *community.decisions())
    assert model.contents == ours.contents
    assert "didn't win" in outcome.notes[-1]


def test_needs_many_labels_and_undoes_nothing(built_in, ours, community):
    _, outcome = deep.adapt_deeply(built_in, *community.decisions(size=60))
    assert "takes 200 labels" in outcome.notes[-1]
    model, outcome = deep.adapt_deeply(ours, *community.decisions(["banana"], seed=20))
    assert model.network is ours.network
    assert "would undo" in outcome.notes[-1]
