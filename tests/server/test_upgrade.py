"""A data folder from the first release, whose versions have another network than the built-in one.

`schema-1.sql.gz` is the dump of a database that this release wrote, with a tiny network as its
built-in model. "forum" has the house rules as 84 decisions, one more that doesn't teach, and two
versions. "game" has settings of its own and a limited key. Each has a queued comment.
"""

import asyncio
import gzip
import sqlite3
import time
import weakref
from contextlib import closing
from pathlib import Path

import pytest

import comity
from comity.server.learning.promotion import learn
from comity.server.storage import decisions, deletion, versions
from comity.server.storage.database import FILE_NAME, Database
from comity.server.worker import Worker

FORUM, FORUM_KEY, GAME_KEY = 1, f"comity_{'1' * 8}_{'2' * 40}", f"comity_{'3' * 8}_{'4' * 40}"
LOCAL_INSULT = "what a zorblax you are"
RELEASED_SCORES = {1: 0.933, 2: 0.985}  # of that insult, by version


def restore(path):
    sql = sqlite3.connect(path, isolation_level=None)
    dump = Path(__file__).with_name("schema-1.sql.gz").read_bytes()
    sql.executescript(gzip.decompress(dump).decode())
    return closing(sql)


@pytest.fixture
def database(tmp_path):
    with restore(tmp_path / FILE_NAME):
        pass
    with closing(Database(tmp_path)) as database:
        yield database


def test_every_stored_value_is_still_there(database):
    with restore(":memory:") as old:
        tables = old.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        assert len(tables) == 11
        for (table,) in tables:
            before = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(column[0] for column in before.description)
            with database.read() as sql:
                assert {*map(tuple, sql.execute(f"SELECT {columns} FROM {table}"))} == {*before}


def test_keys_moderators_queues_decisions_and_versions_work(own_server):
    own_server.folder.mkdir()
    with restore(own_server.folder / FILE_NAME) as sql:
        sql.execute("UPDATE comments SET received_at = ?", [time.time()])  # or they would expire
    server = own_server.start()
    forum, game = server.known_site("forum", FORUM_KEY), server.known_site("game", GAME_KEY)

    assert [row["text"] for row in forum.queue(1)] == ["you are a stupid idiot 😀"]
    assert forum.status()["decisions"] == {"approved": 48, "rejected": 36, "untaught": 1}
    assert len(forum.api.get("/v1/decisions").json()["decisions"]) == 85
    assert len(forum.page.get("/review/threshold").json()["decisions"]) == 84
    assert forum.status()["model_version"] == 2
    assert forum.post("/v1/feedback", id="c0", decision="approved")["id"] == "c0"
    built_in = comity.load().score(LOCAL_INSULT).score
    for version, score in {0: built_in, **RELEASED_SCORES}.items():
        forum.page.put("/review/model", json={"version": version}).raise_for_status()
        answer = forum.score(LOCAL_INSULT)
        assert answer["model_version"] == version
        assert answer["score"] == pytest.approx(score, abs=1e-3)

    answer = game.score(LOCAL_INSULT)
    assert (answer["score"], answer["threshold"]) == (pytest.approx(built_in), 0.7)
    assert game.api.get("/v1/model").status_code == 403
    assert server.stop() == 0
    assert "ERROR" not in server.log.read_text()


def test_the_next_version_has_the_new_network_and_the_old_goes_with_its_last_version(database):
    def networks():
        with database.read() as sql:
            stored = [version.number for version in versions.every(sql, FORUM)]
            return [versions.model(sql, FORUM, number).network for number in stored]

    def holds(network):
        with database.read() as sql:
            tables = network.contents.files["tables.npz"]
            return sql.execute("SELECT count(*) FROM files WHERE data = ?", [tables]).fetchone()[0]

    old, new = networks()[0], comity.load().network
    with database.write() as sql:  # The tiny network knows none of these words.
        for insult in ("moron", "asshole", "dumbass", "bitch", "imbecile", "scumbag"):
            number = decisions.find_or_add(sql, FORUM, f"the fucking {insult}", "")["number"]
            decisions.record(sql, FORUM, number, decisions.Decision("rejected", "a", "api"))
    assert "Version 3 went live" in learn(database, FORUM, asked=True)
    assert networks() == [old, old, new] and holds(old) == 1
    with database.write() as sql:
        deletion.delete_comments(sql, FORUM, decisions.numbers_with_id(sql, FORUM, "c0"))
    learn(database, FORUM)
    assert networks() == [new] and holds(old) == 0


def test_a_worker_lets_go_of_a_network_that_is_no_longer_live(database):
    async def check():
        worker = Worker(database)
        tokenizer = weakref.ref((await worker.registry.live(FORUM)).model.network.tokenizer)
        with database.write() as sql:
            versions.make_live(sql, FORUM, 0)
        await asyncio.sleep(0)
        assert (await worker.registry.live(FORUM)).version == 0
        worker.forget()
        assert tokenizer() is None

    asyncio.run(check())
