"""Starting, stopping, and going on when things fail."""

import re
import resource
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from comity.server.errors import StorageError
from comity.server.first_start import greeting
from comity.server.storage import communities, decisions, keys
from comity.server.storage.database import Database

RUDE, KIND = "you are a stupid idiot", "thanks for the help"


def test_a_first_start_gives_a_working_key_and_page_and_stops_cleanly(own_server):
    server = own_server.start()
    file = server.folder / "first-start.txt"
    assert str(file) in server.log.read_text()
    password, key = re.search(r"Password +(\S+)\s+API key +(\S+)", file.read_text()).groups()
    assert not {key, password} & set(server.log.read_text().split())
    assert not any(path.stat().st_mode & 0o077 for path in [server.folder, *file.parent.iterdir()])
    client = server.client({"Authorization": f"Bearer {key}", "X-Comity-Page": "1"})
    assert client.post("/review/sign-in", json={"name": "admin", "password": password}).is_success
    assert client.post("/v1/score", json={"text": RUDE}).json()["queued"]
    assert server.stop() == 0
    with server.sql() as sql:
        assert [row[0] for row in sql.execute("SELECT text FROM comments")] == [RUDE]


def test_a_terminal_is_shown_the_key_once_and_no_file_holds_it(tmp_path):
    with closing(Database(tmp_path, create=True)) as database:
        assert "comity_" in greeting(database, "http://localhost", to_terminal=True)
        assert "comity_" not in greeting(database, "http://localhost", to_terminal=True)
    assert [path.name for path in tmp_path.iterdir()] == ["comity.db"]


def test_several_workers_share_keys_settings_and_metrics(own_server, until):
    server = own_server.start("--workers", "2")
    site, children = server.site(), psutil.Process(server.process.pid).children()

    def score(_):
        headers = {"Authorization": f"Bearer {site.key}", "Connection": "close"}
        return server.client(headers).post("/v1/score", json={"text": KIND})

    with ThreadPoolExecutor(8) as pool:
        assert all(answer.is_success for answer in pool.map(score, range(20)))
        site.configure(threshold=0.9)
        assert {answer.json()["threshold"] for answer in pool.map(score, range(20))} == {0.9}
        assert 'comity_comments_total{result="passed"} 40.0' in site.api.get("/metrics").text
        with server.sql() as sql:
            keys.revoke(sql, site.key)
        assert {answer.status_code for answer in pool.map(score, range(20))} == {401}
    assert server.stop() == 0
    until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))


def test_a_locked_database_or_full_disk_fails_feedback_and_scoring_goes_on(own_server):
    server = own_server.start()
    site, feedback = server.site(), {"text": KIND, "decision": "approved"}
    with server.sql(), ThreadPoolExecutor(1) as pool:
        blocked = pool.submit(site.api.post, "/v1/feedback", json=feedback)
        assert site.score(RUDE, id="c1")["flagged"]
        assert blocked.result().status_code == 503
        assert "locked" in blocked.result().json()["error"]["message"]
    assert site.queue(1)[0]["id"] == "c1"

    if not hasattr(resource, "prlimit"):
        return
    pid, unlimited = server.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))  # No file of its can be written.
    failed = site.api.post("/v1/feedback", json=feedback)
    assert (failed.status_code, "disk" in failed.text) == (503, True)
    assert site.analyze(f"{RUDE}!").is_success
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert site.api.post("/v1/feedback", json=feedback).is_success
    site.queue(2)


def test_a_full_disk_is_named_and_changes_nothing(tmp_path):
    with closing(Database(tmp_path, create=True)) as database:
        with pytest.raises(StorageError, match="disk is full"), database.write() as sql:
            sql.execute("PRAGMA max_page_count = 1")
            decisions.find_or_add(sql, communities.add(sql, "a").id, "a" * 9000, "")
        with database.read() as sql:
            assert communities.every(sql) == []


def test_acknowledged_decisions_survive_a_hard_kill_and_a_backup_has_them(
    own_server, comity_command, tmp_path
):
    server = own_server.start()
    site, acknowledged, enough = server.site(), [], threading.Event()

    def decide(sender):
        with suppress(httpx.TransportError):
            for n in range(5000):
                acknowledged.append(
                    site.decide(f"{RUDE} {n}", "rejected", id=f"{sender}-{n}")["id"]
                )
                if len(acknowledged) >= 50:
                    enough.set()

    with ThreadPoolExecutor(3) as pool:
        senders = [pool.submit(decide, sender) for sender in range(3)]
        enough.wait(90)
        before_backup = set(acknowledged)
        status, _, _ = comity_command("backup", tmp_path / "copy", "--data", server.folder)
        server.kill()
        [sender.result() for sender in senders]
    assert status == 0 and len(before_backup) >= 50
    for folder, expected in (server.folder, set(acknowledged)), (tmp_path / "copy", before_backup):
        with closing(Database(folder)) as database, database.read() as sql:
            assert expected <= {row["id"] for row in decisions.newest(sql, site.id)}
            assert sql.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    assert not (tmp_path / "copy").stat().st_mode & 0o077


def test_a_port_in_use_is_one_line_and_makes_no_data(server, comity_command, tmp_path):
    port = server.url.rpartition(":")[2]
    status, _, error = comity_command("serve", "--port", port, "--data", tmp_path / "data")
    assert (status, error.count("\n")) == (1, 1)
    assert "in use" in error and not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("sql", "message"),
    [("PRAGMA user_version = 99", "Upgrade Comity"), ("PRAGMA application_id = 1", "not a Comity")],
)
def test_a_newer_or_foreign_database_is_refused(tmp_path, comity_command, sql, message):
    Database(tmp_path, create=True).close()
    with closing(sqlite3.connect(tmp_path / "comity.db")) as connection:
        connection.execute(sql)
    assert message in comity_command("community", "list", "--data", tmp_path)[2]
