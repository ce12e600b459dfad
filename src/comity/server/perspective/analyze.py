"""comments:analyze"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from comity.model import Model
from comity.scoring.language import UNDETERMINED
from comity.scoring.verdicts import Verdict
from comity.server.batcher import sized
from comity.server.perspective import fields, scores
from comity.server.perspective.errors import Refusal, language_refusal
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


async def analyze(worker: Worker, key: Key, request: Fields) -> dict[str, Any]:
    question = _read(request)
    text = question.text
    verdict, live = await worker.judge(key.community, text)
    model, settings = live.model, worker.registry.community(key.community).settings
    unread = _outside(question.languages, model.languages)
    score, reason = verdict.score, reason_to_queue(verdict, model.threshold)
    if unread:
        score, reason = None, "unsupported"
    id = fields.comment_id(question.token)
    worker.admit(key.community, text, score, reason, id=id, store=question.store)

    pieces = None
    if question.by_sentence and score is not None:
        pieces = await sized(len(text), lambda: scores.sentences(model, text))
    answer: dict[str, Any] = {}
    if found := _attribute_scores(question, verdict, pieces, model, settings, unread):
        answer["attributeScores"] = found
    answer["languages"] = question.languages or [verdict.language]
    answer["detectedLanguages"] = [verdict.language]
    if question.token is not None:
        answer["clientToken"] = question.token
    return answer


def _read(request: Fields) -> Question:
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
    unread: list[str],
) -> dict[str, Any]:
    found = {}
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
        if pieces:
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
