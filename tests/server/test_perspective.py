"""The Perspective protocol, as its real clients speak it."""

import json

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.server.perspective.scores import toxicity
from comity.server.storage import keys

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
GERMAN = "Ich finde, dass die neue Brücke viel zu teuer geworden ist und niemand sie braucht."
ANALYZE, SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"


def value(answer, attribute="TOXICITY"):
    answer = answer if isinstance(answer, dict) else answer.raise_for_status().json()
    return answer["attributeScores"][attribute]["summaryScore"]["value"]


def request(text):
    return {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}


def suggestion(text, scores, **more):
    scores = {name: {"summaryScore": {"value": score}} for name, score in scores.items()}
    return {"comment": {"text": text}, "attributeScores": scores, **more}


@pytest.fixture
def google(site):
    with discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=site.key,
        discoveryServiceUrl=f"{site.server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        http=httplib2.Http(proxy_info=None),
    ) as client:
        yield client


def test_googles_client_analyzes_and_suggests(google, site):
    assert value(google.comments().analyze(body=request(RUDE)).execute()) > 0.8
    answer = google.comments().suggestscore(body=suggestion(KIND, {"TOXICITY": 0})).execute()
    assert answer == {"detectedLanguages": ["en"]}
    assert [(row["text"], row["decision"]) for row in site.decided()] == [(KIND, "approved")]
    with pytest.raises(HttpError, match="Comment must be non-empty"):
        google.comments().analyze(body=request("")).execute()


def test_googles_client_sends_a_batch_with_whole_comments_as_ids(google, site):
    texts = [RUDE, KIND, "café + 😀\n" + "a long comment " * 400, *(f"no. {n}" for n in range(60))]
    results = {}
    batch = google.new_batch_http_request(lambda id, ok, error: results.update({id: ok or error}))
    for text in texts:
        batch.add(google.comments().analyze(body=request(text)), request_id=text)
    batch.add(google.comments().analyze(body=request("")), request_id="empty")
    batch.execute()
    assert results.pop("empty").status_code == 400
    assert list(results) == texts
    for text in texts[:5]:
        assert value(results[text]) == pytest.approx(value(site.analyze(text)), abs=1e-4)


def test_a_batch_answers_and_queues_as_its_parts_would_alone(google, site):
    by_sentence = {"spanAnnotations": True}
    bodies = [
        request(f"😀 Thanks. {RUDE}") | by_sentence,
        request(""),
        request(GERMAN) | by_sentence,
        request(f"{RUDE}!") | {"doNotStore": True},
        request(KIND) | {"languages": ["de"]},
        request(KIND) | {"context": {"entries": [{"text": "a" * 1_500_000}]}},
        request("One. Two. Three.") | by_sentence | {"clientToken": "t"},
    ]
    answers = []
    batch = google.new_batch_http_request(
        lambda _, ok, error: answers.append(error.content if error else json.dumps(ok))
    )
    for body in bodies:
        batch.add(google.comments().analyze(body=body))
    batch.execute()
    assert {row["text"] for row in site.queue(3)} == {f"😀 Thanks. {RUDE}", GERMAN, KIND}

    def read(answer):
        return json.loads(answer, parse_float=lambda number: pytest.approx(float(number), abs=1e-4))

    alone = [site.api.post(ANALYZE, json=body).json() for body in bodies]
    assert alone == list(map(read, answers))


def test_the_later_of_two_decisions_in_a_batch_stands(google, site):
    batch = google.new_batch_http_request()
    for score in (1, 0, 1, 0):
        batch.add(google.comments().analyze(body=request(RUDE)))
        batch.add(google.comments().suggestscore(body=suggestion(RUDE, {"TOXICITY": score})))
    batch.execute()
    assert [row["decision"] for row in site.decided()] == ["approved"]
    assert site.queue(0) == []


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("application/json", b"{}", "multipart/mixed"),
        ("multipart/mixed; boundary=b", b"--b\n\nPOST /x\n\n{}\n", "closing boundary"),
        ("multipart/mixed; boundary=b", b"--b\n\n" * 1001 + b"--b--", "at most 1,000"),
    ],
    ids=["type", "cut short", "too many"],
)
def test_a_bad_batch_is_refused(site, kind, body, message):
    answer = site.api.post("/batch", content=body, headers={"Content-Type": kind})
    assert answer.status_code == 400
    assert message in answer.json()["error"]["message"]


def test_each_part_of_a_batch_needs_a_key(site):
    inner = f"POST {ANALYZE}{{}} HTTP/1.1\r\n\r\n"
    parts = [
        inner.format(q) + json.dumps(request(KIND)) for q in ("", "?key=x", f"?key={site.key}")
    ]
    body = "".join(f"--b\r\n\r\n{part}\r\n" for part in [*parts, "GET /health"]) + "--b--"
    headers = {"Content-Type": "multipart/mixed; boundary=b"}
    text = site.server.client().post("/batch", content=body, headers=headers).text
    statuses = [line[9:12] for line in text.split("\r\n") if line.startswith("HTTP/1.1")]
    assert statuses == ["403", "400", "200", "404"]


def test_discovery_names_the_host_that_the_client_sees(server):
    headers = {"Host": "moderation.example", "X-Forwarded-Proto": "https"}
    found = server.client(headers).get("/$discovery/rest?version=v1alpha1").json()
    assert found["rootUrl"] == "https://moderation.example/"


@pytest.mark.parametrize("model", ["TOXICITY", "SEVERE_TOXICITY"])
def test_coral_scores_then_decides_then_reverses(site, model):
    coral, key = site.server.client(), {"key": site.key}
    body = {
        "comment": {"text": RUDE},
        "doNotStore": False,
        "requestedAttributes": {model: {}},
        "languages": ["en"],
    }
    assert 0 < value(coral.post(ANALYZE, params=key, json=body), model) <= 1
    site.queue(1)
    context = {"url": "https://news.example/story", "Coral_comment_id": "c1"}
    for score, decision in (1, "rejected"), (0, "approved"):
        body = suggestion(
            RUDE,
            {model: score},
            languages=["en"],
            communityId="Coral:https://news.example",
            clientToken="comment:c1",
            context={"entries": [{"text": json.dumps(context)}]},
        )
        assert coral.post(SUGGEST, params=key, json=body).json()["clientToken"] == "comment:c1"
        (row,) = site.decided()
        assert (row["id"], row["decision"], row["decided_by"]) == ("comment:c1", decision, "Coral")
    assert site.queue(0) == []


def test_discourse_flags_above_its_own_cutoff(site):
    def score(text):
        body = {
            "comment": {"text": text},
            "doNotStore": True,
            "sessionId": "https://forum.example_7",
            "requestedAttributes": {"TOXICITY": {"scoreType": "PROBABILITY"}},
        }
        return value(site.server.client().post(ANALYZE, params={"key": site.key}, json=body))

    site.configure(cutoff=0.9)
    assert score(f"**{RUDE}**") > 0.9 > score(KIND)
    assert 0 <= score("word " * 4096) <= 1


@pytest.mark.parametrize(
    ("scores", "decision"),
    [
        ({"APPROVED": 1}, ["approved"]),
        ({"DELETED": 1}, ["rejected"]),
        ({"TOXICITY": 0.2, "PROFANITY": 1}, ["approved"]),
        ({"THREAT": 0.9}, ["rejected"]),
        ({"THREAT": 0}, []),
    ],
)
def test_what_a_suggestion_decides(site, scores, decision):
    site.post(SUGGEST, **suggestion(KIND, scores))
    assert [row["decision"] for row in site.decided()] == decision


def test_harmless_spans_that_cover_a_comment_approve_it_in_any_order(site):
    spans = [{"begin": b, "end": e, "score": {"value": 0}} for b, e in [(5, len(KIND)), (0, 5)]]
    site.post(SUGGEST, comment={"text": KIND}, attributeScores={"TOXICITY": {"spanScores": spans}})
    assert [row["decision"] for row in site.decided()] == ["approved"]


def test_a_token_used_for_every_comment_overwrites_no_decision(site):
    for text in (RUDE, KIND):
        site.post(SUGGEST, **suggestion(text, {"TOXICITY": 1}, clientToken="my-app"))
    assert len(site.decided()) == 2


@pytest.mark.parametrize(
    "scores",
    [
        {},
        {"TOXICITY": {}},
        {"TOXICITY": {"summaryScore": {"value": 2}}},
        {"TOXICITY": {"spanScores": [{"score": {"value": 1}}]}},
        {"FLIRTATION": {"summaryScore": {"value": 1}}},
    ],
)
def test_a_malformed_suggestion_is_refused(site, scores):
    answer = site.api.post(SUGGEST, json={"comment": {"text": RUDE}, "attributeScores": scores})
    assert answer.status_code == 400
    assert site.status()["decisions"]["rejected"] == 0


def test_the_answer_has_one_span_over_the_text_in_utf16_units(site):
    names = ["TOXICITY", "INSULT", "PROFANITY_EXPERIMENTAL", "THREAT@2"]
    answer = site.analyze(f"😀 {RUDE}", requestedAttributes=dict.fromkeys(names), clientToken="t")
    answer = answer.json()
    assert list(answer.pop("attributeScores").items()) == [
        (name, {"spanScores": [{"begin": 0, "end": 3 + len(RUDE), "score": s}], "summaryScore": s})
        for name, s in summaries(site, f"😀 {RUDE}", names)
    ]
    assert answer == {"languages": ["en"], "detectedLanguages": ["en"], "clientToken": "t"}


def summaries(site, text, names):
    for name in names:
        score = value(site.analyze(text, requestedAttributes={name: {}}), name)
        yield name, {"value": score, "type": "PROBABILITY"}


def test_sentence_spans_cover_the_text(site):
    first = "😀 Thanks for the help. "
    answer = site.analyze(first + RUDE, spanAnnotations=True).json()
    kind, rude = answer["attributeScores"]["TOXICITY"]["spanScores"]
    middle = len(first) + 1
    assert [kind["begin"], kind["end"], rude["begin"]] == [0, middle, middle]
    assert rude["end"] == middle + len(RUDE)
    assert kind["score"]["value"] < 0.8 < rude["score"]["value"]


@pytest.mark.parametrize(
    "body",
    [
        b'{comment: {text: "hi"}, requestedAttributes: {TOXICITY:{}}}',
        b'{"comment": {"text": "hi"}, "requested_attributes": {"TOXICITY": {"score_type": null}}}',
        b'{"comment": {"text": "hi"}, "requestedAttributes": {"TOXICITY": {}}, "new": 1}',
        b'{"comment": {"text": "hi \\ud83d"}, "requestedAttributes": {"TOXICITY": {}}}',
    ],
)
def test_requests_as_clients_write_them(site, body):
    headers = {"X-Goog-Api-Key": site.key}
    assert value(site.server.client(headers).post(f"{ANALYZE}?alt=json", content=body)) < 0.8


def test_an_id_that_cant_be_stored_is_refused_and_costs_no_one_else_a_comment(server):
    ours, theirs = server.site(), server.site()
    body = json.dumps(request(RUDE) | {"clientToken": "?"}).replace("?", r"\U0000D83D")
    theirs.analyze(RUDE)
    assert ours.api.post(ANALYZE, content=body).status_code == 400
    assert theirs.queue(1)


def test_scores_under_the_asked_threshold_are_left_out(site):
    def with_threshold(threshold):
        wanted = {"TOXICITY": {"scoreThreshold": threshold}}
        return site.analyze(KIND, requestedAttributes=wanted).json()

    assert "attributeScores" not in with_threshold({"value": 0.9})
    assert "attributeScores" in with_threshold(value(site.analyze(KIND)))


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"comment": {}}, "COMMENT_EMPTY", "Comment must be non-empty."),
        (
            {"comment": {"text": "é" * 10_241}},
            "COMMENT_TOO_LONG",
            "Comment text was too many bytes. Value (20482) exceeded limit (20480).",
        ),
        ({"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        ({"requestedAttributes": {"SPAM": {}}}, "", "Unknown requested attribute: SPAM"),
        (
            {"requestedAttributes": {"INSULT": {"scoreType": "RAW"}}},
            "",
            "Requested score type RAW is not supported by attribute INSULT",
        ),
        (
            {"comment": {"text": "hi", "type": "HTML"}},
            "",
            "Currently, only 'PLAIN_TEXT' comments are supported",
        ),
        ({"comment": {"text": "hi", "type": "PDF"}}, "", "Unknown text type"),
        (
            {"context": {"entries": [{"text": "a"}], "articleAndParentComment": {}}},
            "",
            "Context can have either entries or article_and_parent_comment, but both fields were "
            "populated.",
        ),
        (
            {"languages": ["en", "om"]},
            "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
            "Attribute TOXICITY does not support request languages: om",
        ),
        ({"doNotStore": "maybe"}, "", "Invalid value at 'do_not_store': it must be true or false."),
    ],
)
def test_errors_are_perspectives_own(site, changes, kind, message):
    answer = site.analyze(KIND, **changes)
    error = answer.json()["error"]
    assert (answer.status_code, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT")
    assert (error["message"], error["details"][0]["errorType"]) == (
        message,
        kind or "INVALID_REQUEST",
    )


def test_key_errors(site):
    anyone = site.server.client()
    assert anyone.post(ANALYZE, json=request(KIND)).json()["error"]["status"] == "PERMISSION_DENIED"
    wrong = anyone.post(f"{ANALYZE}?key=nope", json=request(KIND)).json()["error"]
    assert (wrong["code"], wrong["details"][0]["reason"]) == (400, "API_KEY_INVALID")
    with site.server.sql() as sql:
        limited = {"key": keys.add(sql, site.id, score_only=True)}
    assert anyone.post(ANALYZE, params=limited, json=request(KIND)).status_code == 200
    feedback = suggestion(KIND, {"TOXICITY": 1})
    assert anyone.post(SUGGEST, params=limited, json=feedback).status_code == 403


def test_another_language_is_refused_whatever_the_client_claims_or_else_held(site):
    detail = site.analyze(GERMAN, languages=["en"]).json()["error"]["details"][0]
    assert detail["languageNotSupportedByAttributeError"] == {
        "detectedLanguages": ["de"],
        "attribute": "TOXICITY",
    }
    assert "attributeScores" not in site.analyze(GERMAN, dropUnsupportedAttributes=True).json()
    assert [row["reason"] for row in site.queue(1)] == ["unsupported"]
    site.configure(unsupported="hold")
    assert value(site.analyze(GERMAN, languages=["en"])) == 1
    assert value(site.analyze(KIND, languages=["en-GB"])) < 0.8


def test_the_communitys_threshold_lands_on_the_cutoff(site):
    score = site.score(RUDE)["score"]
    for threshold in (0.02, 0.5, 0.99):
        site.configure(threshold=threshold)
        assert (value(site.analyze(RUDE)) > 0.8) == (score >= threshold)


shares = st.floats(0.01, 0.99)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1), shares, shares)
def test_the_mapping_keeps_order_and_the_flag(a, b, threshold, cutoff):
    low, high = (toxicity(score, threshold, cutoff) for score in sorted([a, b]))
    assert 0 <= low <= high <= 1
    assert (low > cutoff) == (min(a, b) >= threshold)
    assert toxicity(threshold, threshold, cutoff) > cutoff


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                [
                    "text",
                    "type",
                    "TOXICITY",
                    "value",
                    "summaryScore",
                    "spanScores",
                    "score",
                    "begin",
                    "end",
                    "entries",
                    "scoreThreshold",
                    "scoreType",
                ]
            ),
            inner,
            max_size=3,
        )
    ),
    max_leaves=8,
)
FIELDS = "comment requestedAttributes attributeScores languages context clientToken communityId"


def test_no_shape_of_request_is_a_server_error(site):
    @settings(derandomize=True, deadline=None, max_examples=80, suppress_health_check=["too_slow"])
    @given(st.sampled_from([ANALYZE, SUGGEST]), st.sampled_from(FIELDS.split()), anything)
    def check(path, field, junk):
        body = request(KIND) | suggestion(KIND, {"TOXICITY": 0}) | {field: junk}
        assert site.api.post(path, content=json.dumps(body)).status_code in (200, 400)

    check()
