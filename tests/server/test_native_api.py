"""The native API: scoring, feedback, and collecting decisions."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

import comity

RUDE, KIND = "you are a stupid idiot", "thanks for the help"


def test_a_score_is_the_models_verdict_and_names_the_version(site):
    verdict = comity.load().score(RUDE)
    assert site.score(RUDE, id="c1") == verdict.to_dict() | {
        "language": "en",
        "id": "c1",
        "queued": True,
        "model_version": 0,
        "threshold": comity.load().threshold,
    }


def test_many_comments_keep_their_order(site):
    texts = [RUDE, KIND, "", "so " * 3000] * 10
    comments = [{"text": text, "id": str(n)} for n, text in enumerate(texts)]
    results = site.post("/v1/score/batch", comments=comments, do_not_store=True)["results"]
    assert [result["id"] for result in results] == [str(n) for n in range(40)]
    expected = comity.load().score_many(texts).scores
    assert [result["score"] for result in results] == pytest.approx(expected)


def test_requests_that_arrive_together_each_get_their_own_score(site):
    texts = [f"{text} {'!' * n} {n}" for n in range(40) for text in (RUDE, KIND)]
    with ThreadPoolExecutor(16) as pool:
        scores = [each["score"] for each in pool.map(site.score, texts)]
    assert scores == pytest.approx(comity.load().score_many(texts).scores, abs=1e-4)


def test_a_decision_records_who_and_when_and_a_reversal_replaces_it(site):
    first = site.decide(RUDE, "rejected", id="c1", moderator="night shift")
    assert (first["decided_by"], first["source"]) == ("night shift", "api")
    assert datetime.fromisoformat(first["decided_at"]).timestamp() <= time.time()
    site.post("/v1/feedback", id="c1", decision="approved")
    (only,) = site.api.get("/v1/decisions").json()["decisions"]
    assert (only["id"], only["decision"], only["decided_by"]) == ("c1", "approved", "site")
    assert site.status()["decisions"] == {"approved": 1, "rejected": 0, "untaught": 0}


def test_feedback_on_an_unknown_id_asks_for_the_text(site):
    answer = site.api.post("/v1/feedback", json={"id": "c9", "decision": "approved"})
    assert answer.status_code == 404
    assert "text" in answer.json()["error"]["message"]


def test_a_site_collects_the_pages_decisions_and_undoings_by_its_own_ids(site):
    for id in "abc":
        site.score(f"{RUDE} {id}", id=id)
    numbers = {row["id"]: row["number"] for row in site.queue(3)}
    for id in "abc":
        site.page.put(f"/review/comments/{numbers[id]}", json={"decision": "rejected"})
    first = site.api.get("/v1/decisions?limit=2").json()
    assert ([row["id"] for row in first["decisions"]], first["more"]) == (["a", "b"], True)
    site.page.put(f"/review/comments/{numbers['a']}", json={"decision": None})
    rest = site.api.get("/v1/decisions", params={"after": first["cursor"]}).json()["decisions"]
    assert [(row["id"], row["decision"]) for row in rest] == [("c", "rejected"), ("a", None)]
    (chosen,) = site.api.get("/v1/decisions?id=b").json()["decisions"]
    assert (chosen["id"], chosen["decided_by"], chosen["source"]) == ("b", site.name, "page")


def test_an_edit_replaces_a_queued_comment_and_a_repeat_adds_none(site):
    for text in (RUDE, RUDE, f"{RUDE}!"):
        site.score(text, id="c1")
    assert [row["text"] for row in site.queue(1)] == [f"{RUDE}!"]
    site.score(KIND, id="c1")
    assert site.queue(0) == []


def test_feedback_by_id_never_lands_on_a_text_that_has_been_edited(site):
    def approve():
        return site.api.post("/v1/feedback", json={"id": "c1", "decision": "approved"})

    def decided():
        return {row["text"]: row["decision"] for row in site.decided()}

    site.decide(RUDE, "rejected", id="c1")
    site.decide(f"{RUDE}!", "rejected", id="c1")
    site.score(KIND, id="c1")
    assert (approve().status_code, set(decided().values())) == (404, {"rejected"})
    site.score(RUDE, id="c1")
    assert approve().is_success
    assert decided() == {RUDE: "approved", f"{RUDE}!": "rejected"}
    assert site.post("/v1/comments/delete", id="c1") == {"deleted": 2}


@pytest.mark.parametrize("query", ["id=c1", "after=0"])
def test_an_approval_doesnt_pass_for_a_later_edit(site, query):
    def collected():
        answer = site.api.get(f"/v1/decisions?{query}").json()
        return [row["decision"] for row in answer["decisions"]]

    site.decide(KIND, "approved", id="c1")
    site.score(KIND, id="c1")
    site.queue(0)
    assert collected() == ["approved"]
    assert site.score(RUDE, id="c1")["queued"]
    assert collected() == []
    site.post("/v1/feedback", id="c1", decision="rejected")
    assert collected() == ["rejected"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "Invalid JSON"),
        (b'"text"', "JSON object"),
        (b'{"text": "\xff"}', "UTF-8"),
        (b'{"text": 5}', "text: Input should be a valid string"),
        (b'{"text": "hi", "doNotStore": true}', "doNotStore: Extra inputs"),
        (b'{"text": "%b"}' % (b"a" * 50_001), "at most 50000"),
    ],
    ids=range(6),
)
def test_bad_input_gets_a_line_that_names_the_cause(site, body, message):
    answer = site.api.post("/v1/score", content=body)
    assert answer.status_code == 400
    assert message in answer.json()["error"]["message"]


def test_half_an_emoji_is_scored_and_stored(site):
    body = b'{"text": "\\ud83d \\\\ud83d \\ud83d\\ude00 %b"}' % RUDE.encode()
    assert site.api.post("/v1/score", content=body).json()["flagged"]
    assert site.queue(1)[0]["text"] == f"\ufffd \\ud83d 😀 {RUDE}"


def test_the_api_keeps_to_its_openapi_description(site):
    schema = schemathesis.openapi.from_dict(site.api.get("/openapi.json").json())
    modes = list(schemathesis.GenerationMode)
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 9

    for operation in operations:
        for mode in modes:

            @settings(
                max_examples=10,
                derandomize=True,
                deadline=None,
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def check(case):
                headers = {"Authorization": f"Bearer {site.key}"}
                case.call_and_validate(site.server.url, headers=headers, checks=wanted, timeout=90)

            if mode.is_positive or operation.body or operation.query:
                check()
