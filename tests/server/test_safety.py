"""Who may do what, the limits, and what is kept."""

import asyncio
import random
import re
import time
from contextlib import closing

import pytest

from comity.server import housekeeping, limits
from comity.server.errors import StorageError
from comity.server.intake import Intake
from comity.server.storage import communities, decisions, deletion, keys, moderators, queue
from comity.server.storage.database import Database
from comity.server.worker import Worker

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
PAGE = {"X-Comity-Page": "1"}
PAGE_ROUTES = [
    *(f"GET {name}" for name in ("overview", "queue", "decisions", "export", "threshold", "model")),
    *("PUT comments/1", "DELETE comments/1", "PUT model", "PATCH settings"),
    *("POST import", "POST try", "POST model/learn"),
]


def page_statuses(client, **options):
    pairs = map(str.split, PAGE_ROUTES)
    return {client.request(how, f"/review/{what}", **options).status_code for how, what in pairs}


def test_every_api_route_needs_a_key_and_a_limited_one_only_scores(site):
    with site.server.sql() as sql:
        limited = {"Authorization": f"Bearer {keys.add(sql, site.id, score_only=True)}"}
    anyone = site.server.client()
    paths = anyone.get("/openapi.json").json()["paths"]
    for path, method in [(p, m) for p in paths if p.startswith("/v1") for m in paths[p]]:
        assert anyone.request(method, path).status_code == 401
        assert site.page.request(method, path).status_code == 401
        refused = anyone.request(method, path, headers=limited).status_code == 403
        assert refused == (not path.startswith("/v1/score"))


def test_a_revoked_key_fails_at_once_and_no_key_is_written_anywhere(site):
    url = f"/v1/score?key={site.key}"
    assert site.server.client().post(url, json={"text": KIND}).status_code == 200
    assert not site.server.holds(site.key[16:])
    assert not site.server.holds(site.password)
    with site.server.sql() as sql:
        keys.revoke(sql, site.key)
    assert site.server.client().post(url, json={"text": KIND}).status_code == 401


def test_no_key_opens_the_page(site):
    assert page_statuses(site.api, headers=PAGE) == {401}
    credentials = {"name": site.name, "password": site.key}
    assert site.api.post("/review/sign-in", json=credentials, headers=PAGE).status_code == 401


def test_another_site_cant_use_a_moderators_session(site):
    cookie = {"Cookie": f"comity_session={site.page.cookies['comity_session']}"}
    assert page_statuses(site.server.client(cookie)) == {403}
    assert page_statuses(site.page, headers={"Sec-Fetch-Site": "same-site"}) == {403}
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "PUT"}
    answer = site.page.options("/review/comments/1", headers=asking)
    assert "access-control-allow-origin" not in answer.headers


def test_the_session_cookie_is_guarded_and_ends_with_signing_out(site):
    client = site.server.client(PAGE | {"X-Forwarded-Proto": "https"})
    answer = client.post("/review/sign-in", json={"name": site.name, "password": site.password})
    cookie, *flags = answer.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(flags)
    client.headers["Cookie"] = cookie
    assert client.get("/review/overview").status_code == 200
    client.post("/review/sign-out")
    assert client.get("/review/overview").status_code == 401


def test_a_new_password_ends_sessions(site, hashed_password):
    assert site.page.get("/review/overview").status_code == 200
    with site.server.sql() as sql:
        moderators.set_password(sql, site.name, hashed_password)
    assert site.page.get("/review/overview").status_code == 401


def test_guessing_passwords_is_stopped_without_locking_out_other_addresses(site):
    def sign_in(password, address):
        client = site.server.client(PAGE | {"X-Forwarded-For": address})
        answer = client.post("/review/sign-in", json={"name": site.name, "password": password})
        return answer.status_code

    assert [sign_in("wrong", "127.0.0.2") for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(site.password, "127.0.0.2") == 429
    assert sign_in(site.password, "127.0.0.3") == 204


def test_communities_cant_see_or_change_each_other(server):
    ours, theirs = server.site(), server.site()
    ours.score(RUDE, id="c1")
    ours.decide(KIND, "approved", id="c2")
    path = f"/review/comments/{ours.queue(1)[0]['number']}"
    assert theirs.queue(0) == theirs.decided() == []
    assert theirs.api.get("/v1/decisions?id=c2").json()["decisions"] == []
    assert theirs.page.put(path, json={"decision": "approved"}).status_code == 404
    theirs.page.delete(path)
    assert theirs.post("/v1/comments/delete", id="c1", text=KIND) == {"deleted": 0}
    theirs.decide(RUDE, "approved", id="c1")
    theirs.page.patch("/review/settings", json={"threshold": 0.99}).raise_for_status()
    assert (len(ours.queue(1)), len(ours.decided())) == (1, 1)
    assert ours.score(KIND)["threshold"] != theirs.score(KIND)["threshold"] == 0.99
    assert ours.name not in server.client().get("/metrics").text


@pytest.mark.parametrize("path", ["/v1/score", "/v1alpha1/comments:analyze"])
def test_size_and_nesting_are_limited(site, path):
    def message(content):
        return site.api.post(path, content=content).json()["error"]["message"]

    assert "larger than the limit" in message(b" " * (limits.BODY_BYTES + 1))
    assert "larger than the limit" in message(b" " * limits.MIB for _ in range(5))
    for depth in (33, 100_000):
        assert "nested more than 32" in message(b'{"a":' * depth + b"1" + b"}" * depth)
    assert "nested" not in message(b'{"a":' * 32 + b'"{["' + b"}" * 32)


def test_the_batch_size_is_limited(site):
    answer = site.api.post("/v1/score/batch", json={"comments": [{"text": "a"}] * 1001})
    assert "at most 1000" in answer.json()["error"]["message"]


def test_only_queued_and_decided_comments_are_stored(site):
    site.analyze(f"{RUDE} qqperspective", doNotStore="true")
    site.analyze(f"{RUDE} qqsnake", do_not_store=True)
    assert not site.score(f"{RUDE} qqnative", id="qqid", do_not_store=True)["queued"]
    site.page.post("/review/try", json={"text": f"{RUDE} qqtried"})
    site.score(KIND, id="qqordinary")
    site.score(f"{RUDE} qqkept")
    site.queue(1)
    marks = ["qqperspective", "qqsnake", "qqnative", "qqid", "qqtried", "qqordinary", "qqkept"]
    assert [mark for mark in marks if site.server.holds(mark)] == ["qqkept"]


def test_the_queue_keeps_its_newest_comments(site):
    site.configure(queue_size=3)
    site.decide(KIND, "approved")
    for n in range(6):
        site.score(f"{RUDE} {n}", id=str(n))
    assert [row["id"] for row in site.queue(3)] == ["5", "4", "3"]
    assert len(site.decided()) == 1


def test_deleting_a_comment_or_a_community_leaves_no_copy(site, comity_command, until):
    site.score(f"{RUDE} qqfirst", id="c1")
    site.post("/v1/feedback", id="c1", decision="rejected")
    site.decide(f"{RUDE} qqsecond", "rejected")
    assert site.post("/v1/comments/delete", id="c1") == {"deleted": 1}
    until(lambda: not site.server.holds("qqfirst"))
    assert site.server.holds("qqsecond")
    comity_command("community", "delete", site.name, "--yes", "--data", site.server.folder)
    until(lambda: not site.server.holds("qqsecond"))
    assert site.api.get("/v1/model").status_code == 401


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path, create=True)) as database:
        yield database


def test_a_deleted_comment_isnt_brought_back_by_a_write_that_failed(database, monkeypatch):
    with database.write() as sql:
        community = communities.add(sql, "a").id
    worker, write, failures = Worker(database), Intake._write, [StorageError("locked")]

    def fail_slowly_once(*arguments):
        if failures:
            time.sleep(0.5)  # Longer than a deletion waits for the queue to be written.
            raise failures.pop()
        write(*arguments)

    async def queue_and_delete():
        for text in (RUDE, KIND):
            worker.admit(community, text, 1, "flagged", id="", store=True)
        await worker.delete(community, id=None, text=RUDE)
        await worker.intake.close()

    monkeypatch.setattr(Intake, "_write", fail_slowly_once)
    asyncio.run(queue_and_delete())
    with database.read() as sql:
        assert [row[0] for row in sql.execute("SELECT text FROM comments")] == [KIND]


def test_no_copy_survives_in_pages_that_were_rebalanced(database):
    chance, total = random.Random(0), 5000
    texts = [f"MARK{n}X" + "y" * chance.randrange(300) for n in range(1, total + 1)]
    with database.write() as sql:
        community = communities.add(sql, "a")
        queue.add(sql, community, [queue.Arrival(t, "", time.time(), 1, "flagged") for t in texts])
        for number in chance.sample(range(1, total + 1), total // 2):
            decisions.record(sql, community.id, number, decisions.Decision("approved", "a", "page"))
    gone = chance.sample(range(1, total + 1), total // 2)
    with database.erase() as sql:
        for number in gone:
            deletion.delete_comments(sql, community.id, [number])
    everything = b"".join(file.read_bytes() for file in database.folder.iterdir())
    left = set(map(int, re.findall(rb"MARK(\d+)X", everything)))
    assert left == set(range(1, total + 1)) - set(gone)


def test_queued_comments_expire_and_decided_ones_dont(database):
    with database.write() as sql:
        community = communities.add(sql, "a")
        queue.add(sql, community, [queue.Arrival(t, "", time.time(), 1, "flagged") for t in "ab"])
        decisions.record(sql, community.id, 1, decisions.Decision("approved", "a", "page"))
    for days, kept in (29, ["a", "b"]), (31, ["a"]):
        housekeeping.sweep(database, time.time() + days * 86_400)
        with database.read() as sql:
            assert [row[0] for row in sql.execute("SELECT text FROM comments")] == kept
