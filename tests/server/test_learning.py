"""Learning from decisions: promotion, rollback, and what must not be learned."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import comity
from comity.server import registry
from comity.server.errors import StorageError
from comity.server.learning import __main__ as learner
from comity.server.learning import fitting, schedule
from comity.server.learning.evidence import Evidence
from comity.server.learning.promotion import learn
from comity.server.storage import communities, decisions, deletion, versions
from comity.server.storage.database import Database

LOCAL_INSULT = "he is such a zorblax"
EVERYDAY = [
    f"{start} {end}"
    for start in ("see you at", "we liked", "where is", "I walked past", "thanks for", "she drew")
    for end in ("the station", "the harbour", "the old mill", "the library", "the concert")
]


def test_decisions_become_a_live_model_without_dropping_a_request(server, house_rules, until):
    site, other = server.site(learning=True), server.site()
    assert not site.score(LOCAL_INSULT)["flagged"]
    stop = threading.Event()

    def keep_scoring():
        seen = []
        while not stop.wait(0.02):
            seen.append(site.score("thanks for the help")["model_version"])
        return seen

    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(keep_scoring)
        try:
            site.upload(house_rules)
            until(lambda: site.status()["model_version"] == 1)
        finally:
            stop.set()
    assert scoring.result() == sorted(scoring.result())
    assert site.score(LOCAL_INSULT)["flagged"] and not other.score(LOCAL_INSULT)["flagged"]
    assert (
        site.analyze(LOCAL_INSULT).json()["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
        > 0.8
    )
    assert not any(site.score(text)["flagged"] for text in EVERYDAY)
    (version,) = site.status()["versions"]
    assert version["agreement"] > version["built_in_agreement"]

    assert other.page.put("/review/model", json={"version": 1}).status_code == 404
    site.page.put("/review/model", json={"version": 0}).raise_for_status()
    assert not site.score(LOCAL_INSULT)["flagged"]
    assert not site.status()["learning"]


class Forum:
    """A community in a database, with no server."""

    def __init__(self, database):
        self.database = database
        with database.write() as sql:
            self.id = communities.add(sql, "forum").id

    def decide(self, rows, teach=True):
        with self.database.write() as sql:
            for text, rejected in rows:
                number = decisions.find_or_add(sql, self.id, text, "")["number"]
                decision = decisions.Decision(
                    "rejected" if rejected else "approved", "a", "api", teach
                )
                decisions.record(sql, self.id, number, decision)

    def delete(self, texts):
        with self.database.write() as sql:
            numbers = [n for text in texts for n in decisions.numbers_with_text(sql, self.id, text)]
            deletion.delete_comments(sql, self.id, numbers)

    def learn(self):
        return learn(self.database, self.id)

    def read(self, function, *args):
        with self.database.read() as sql:
            return function(sql, self.id, *args)

    def versions(self):
        stored = [version.number for version in self.read(versions.every)]
        return stored, self.read(communities.get).live_version

    def flags(self, texts):
        return self.read(versions.model, self.versions()[1]).score_many(texts).flagged

    def due(self, after_s):
        with self.database.read() as sql:
            return self.id in schedule.due(sql, time.time() + after_s)


@pytest.fixture
def forum(tmp_path):
    with closing(Database(tmp_path, create=True)) as database:
        yield Forum(database)


def test_a_model_that_is_worse_on_left_out_decisions_is_refused(forum, house_rules):
    forum.decide(
        house_rules + [(f"this {word} is stupid", True) for word in ("bar", "idea", "car")]
    )
    evidence = Evidence.weigh(forum.read(decisions.newest), comity.load())
    perfect = fitting.Rival("version 7", 0.5, evidence.rejected.astype(float))
    with pytest.raises(fitting.NotBetterError, match="worse than version 7"):
        fitting.fit(comity.load(), evidence, perfect, None)


def test_a_version_gives_way_once_the_built_in_model_is_clearly_better(forum, house_rules):
    forum.decide(house_rules)
    forum.learn()
    forum.learn()
    assert forum.versions()[1] > 0
    texts = [text for text, _ in house_rules]
    forum.decide(zip(texts, comity.load().score_many(texts).flagged, strict=True))
    assert "took its place" in forum.learn()
    assert forum.versions()[1] == 0 and forum.versions()[0]


def test_too_few_or_one_sided_decisions_say_so(forum, house_rules):
    forum.decide(row for row in house_rules if row[1])
    assert "0 approved and 36 rejected" in forum.learn()
    assert forum.versions() == ([], 0)


def test_rejections_that_dont_teach_are_left_out(forum, house_rules):
    forum.decide(house_rules)
    forum.decide([(text, True) for text in EVERYDAY], teach=False)
    assert f"fitted on {len(house_rules)} decisions" in forum.learn()


def test_rejected_spam_doesnt_make_ordinary_comments_flagged(forum, house_rules):
    scores = comity.load().score_many(text for text, _ in house_rules).scores
    forum.decide(row for row, score in zip(house_rules, scores, strict=True) if score > 0.25)
    forum.decide((text, True) for text in EVERYDAY[::2])
    assert "went live" in forum.learn()
    assert not forum.flags(EVERYDAY).any()


def test_rejections_of_ordinary_comments_count_as_approvals_balance_them():
    def weights(rejected, approved):
        kinds = ["rejected"] * rejected + ["approved"] * approved
        rows = [
            {"text": f"thanks for the help {n}", "decision": kind, "reason": None}
            for n, kind in enumerate(kinds)
        ]
        evidence = Evidence.weigh(rows, comity.load())
        assert np.all(evidence.weights[~evidence.rejected] == 1)
        return evidence.weights[evidence.rejected].max()

    assert 0 == weights(5, 0) < weights(5, 5) < weights(5, 30) == 1


def test_versions_fitted_on_a_deleted_comment_go_with_the_next_fit(forum, house_rules):
    forum.decide(house_rules)
    forum.learn()
    forum.decide([("one that came later", False)])
    forum.delete(["one that came later"])
    assert not forum.read(versions.every)[0].tainted
    forum.delete([house_rules[0][0]])
    assert forum.due(after_s=5)
    forum.learn()
    assert forum.versions() == ([2], 2)
    forum.delete([text for text, _ in house_rules[5:]])
    assert "the built-in model took its place" in forum.learn()
    assert forum.versions() == ([], 0)
    with forum.database.read() as sql:
        assert not sql.execute("SELECT count(*) FROM files").fetchone()[0]


def test_what_happens_during_a_fit_is_not_lost(forum, house_rules, monkeypatch):
    def during_the_fit(action):
        monkeypatch.setattr(fitting, "fit", lambda *args: (action(), fit(*args))[1])

    def roll_back():
        with forum.database.write() as sql:
            schedule.roll_back(sql, forum.id, 0)

    fit = fitting.fit
    forum.decide(house_rules)
    during_the_fit(lambda: forum.delete([house_rules[0][0]]))
    forum.learn()
    assert forum.read(versions.every)[0].tainted and forum.due(after_s=5)
    during_the_fit(roll_back)
    forum.learn()
    assert forum.versions() == ([1], 0) and forum.due(after_s=5)


def test_a_failing_fit_doesnt_block_the_learner(forum, house_rules, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError(house_rules[0][0])

    forum.decide(house_rules)
    forum.learn()
    forum.delete([house_rules[1][0]])
    monkeypatch.setattr(fitting, "fit", fail)
    with forum.database.write() as sql:
        schedule.ask(sql, forum.id)
    learner.main(forum.database.folder)
    assert "failed" in forum.read(communities.state)["learning_note"]
    assert forum.versions() == ([], 0)  # It was fitted on the deleted comment.
    assert "RuntimeError" in caplog.text and house_rules[0][0] not in caplog.text


def test_a_version_that_cant_be_read_is_tried_again(forum, house_rules, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is away.")

    async def lives():
        known = registry.Registry(forum.database)
        with monkeypatch.context() as patch:
            patch.setattr(versions, "model", fail)
            meanwhile = await known.live(forum.id)
        return meanwhile, await known.live(forum.id)

    forum.decide(house_rules)
    forum.learn()
    with forum.database.write() as sql:
        communities.configure(sql, forum.id, {"threshold": 0.7})
    monkeypatch.setattr(registry, "_RETRY_S", -1)
    found = [(live.version, live.model.threshold) for live in asyncio.run(lives())]
    assert found == [(0, 0.7), (1, 0.7)]


def test_a_fit_is_due_after_a_burst_or_an_hour(forum, house_rules):
    assert not forum.due(after_s=86_400)
    forum.decide(house_rules[:3])
    assert not forum.due(after_s=60) and forum.due(after_s=3700)
    forum.decide(house_rules[3:30])
    assert not forum.due(after_s=-60) and forum.due(after_s=5)
    forum.learn()
    assert not forum.due(after_s=86_400)
