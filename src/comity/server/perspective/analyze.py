"""comments:analyze"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from comity.errors import ComityError
from comity.model import Model
from comity.scoring.language import UNDETERMINED
from comity.scoring.verdicts import Verdict
from comity.server.batcher import sized
from comity.server.perspective import fields, scores
from comity.server.perspective.errors import Refusal, Reply, language_refusal, refuse
from comity.server.perspective.fields import Fields
from comity.server.storage.communities import Settings
from comity.server.storage.keys import Key
from comity.server.storage.queue import reason_to_queue
from comity.server.worker import Worker

_HELD = 1.0  # Above any client's cutoff.


@dataclass(slots=True)
class Question:
    text: str
    wanted: list[tuple[str, str, float]]  # The attribute, the score it names, and its threshold.
    languages: list[str]
    token: str | None
    store: bool
    by_sentence: bool
    drop_unsupported: bool


async def analyze(worker: Worker, key: Key, body: bytes) -> bytes:
    """Answer one request, which is scored together with any others that arrive with it."""
    question = _read(body)
    verdict, live = await worker.judge(key.community, question.text)
    model, settings = live.model, worker.registry.community(key.community).settings
    _admit(worker, key, model, question, verdict)
    pieces = None
    if question.by_sentence:
        (pieces,) = await sized(len(question.text), lambda: _pieces(model, [question]))
    return _answer(model, settings, question, verdict, pieces)


async def analyze_many(worker: Worker, key: Key, bodies: list[bytes]) -> list[Reply]:
    """Answer or refuse each request. All are scored in one call, which is much the quickest."""
    model = (await worker.registry.live(key.community)).model
    settings = worker.registry.community(key.community).settings
    questions: dict[int, Question] = {}
    replies: dict[int, Reply] = {}

    def answer_all() -> list[Verdict]:
        for at, body in enumerate(bodies):
            try:
                questions[at] = _read(body)
            except ComityError as error:
                replies[at] = refuse(error)
        verdicts = list(model.score_many(question.text for question in questions.values()))
        pieces = _pieces(model, questions.values())
        for (at, question), verdict, own in zip(questions.items(), verdicts, pieces, strict=True):
            try:
                replies[at] = 200, _answer(model, settings, question, verdict, own)
            except Refusal as error:
                replies[at] = refuse(error)
        return verdicts

    verdicts = await sized(sum(map(len, bodies)), answer_all)
    for question, verdict in zip(questions.values(), verdicts, strict=True):
        _admit(worker, key, model, question, verdict)
    return [replies[at] for at in range(len(bodies))]


def _admit(worker: Worker, key: Key, model: Model, question: Question, verdict: Verdict) -> None:
    score, reason = verdict.score, reason_to_queue(verdict, model.threshold)
    if _outside(question.languages, model.languages):
        score, reason = None, "unsupported"
    id = fields.comment_id(question.token)
    worker.admit(key.community, question.text, score, reason, id=id, store=question.store)


def _pieces(model: Model, questions: Collection[Question]) -> list[list[scores.Piece] | None]:
    """The scored sentences of each question that asks for them."""
    found = scores.sentences(model, [each.text for each in questions if each.by_sentence])
    return [next(found) if each.by_sentence else None for each in questions]


def _answer(
    model: Model,
    settings: Settings,
    question: Question,
    verdict: Verdict,
    pieces: list[scores.Piece] | None,
) -> bytes:
    answer: Fields = {}
    if found := _attribute_scores(question, verdict, pieces, model, settings):
        answer["attributeScores"] = found
    answer["languages"] = question.languages or [verdict.language]
    answer["detectedLanguages"] = [verdict.language]
    if question.token is not None:
        answer["clientToken"] = question.token
    return msgspec.json.encode(answer)


def _read(body: bytes) -> Question:
    request = fields.parse(body)
    text = fields.comment_text(request)
    wanted = []
    for attribute, options in fields.attributes(request, "requestedAttributes").items():
        name, lowest = fields.score_named(attribute), None
        if options:
            fields.check_score_type(fields.field(options, "scoreType", str), attribute)
            lowest = fields.number(options, "scoreThreshold")
        wanted.append((attribute, name, lowest or 0.0))
    if not wanted:
        raise Refusal("NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes")
    return Question(
        text,
        wanted,
        fields.languages(request),
        fields.field(request, "clientToken", str),
        not fields.flag(request, "doNotStore"),
        fields.flag(request, "spanAnnotations"),
        fields.flag(request, "dropUnsupportedAttributes"),
    )


def _attribute_scores(
    question: Question,
    verdict: Verdict,
    pieces: list[scores.Piece] | None,
    model: Model,
    settings: Settings,
) -> dict[str, Any]:
    found = {}
    unread = _outside(question.languages, model.languages)
    scale = model.threshold, settings.cutoff
    for attribute, name, lowest in question.wanted:
        # Adapting can teach the main score a language, but not the other attributes.
        refused = unread if name == "score" else _outside(question.languages, ["en"])
        value = None if refused else scores.value_of(verdict, name, *scale)
        if value is None and settings.unsupported == "hold" and (unread or not verdict.supported):
            value = _HELD
        if value is None:
            if question.drop_unsupported:
                continue
            raise _language_error(attribute, refused, verdict, question)
        spans = [(0, scores.utf16_length(question.text), value)]
        if pieces and verdict.supported and not unread:
            own = [(b, e, scores.value_of(piece, name, *scale)) for b, e, piece in pieces]
            spans = [(b, e, value if score is None else score) for b, e, score in own]
        if entry := scores.entry(value, spans, lowest):
            found[attribute] = entry
    return found


def _outside(codes: list[str], supported: Collection[str]) -> list[str]:
    return [c for c in codes if c.lower().replace("_", "-").partition("-")[0] not in supported]


def _language_error(
    attribute: str, refused: list[str], verdict: Verdict, question: Question
) -> Refusal:
    if refused:
        return language_refusal(attribute, refused, requested=True)
    if verdict.language == UNDETERMINED and not question.languages:
        return Refusal("LANGUAGE_DETECTION_FAILED", "Unable to detect language")
    return language_refusal(attribute, [verdict.language], requested=False)
