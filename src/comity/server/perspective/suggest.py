"""comments:suggestscore, read as a moderator's decision."""

import msgspec

from comity.errors import InputError
from comity.server.perspective import fields, scores
from comity.server.perspective.fields import Fields
from comity.server.storage.decisions import Decision
from comity.server.storage.keys import Key
from comity.server.worker import Worker

_OLD_CORAL = {"APPROVED": False, "DELETED": True}  # Whether a value of 1 is a rejection.


async def suggestscore(worker: Worker, key: Key, body: bytes) -> bytes:
    request = fields.parse(body)
    text = fields.comment_text(request)
    languages, token = fields.languages(request), fields.field(request, "clientToken", str)
    coral = (fields.field(request, "communityId", str) or "").startswith("Coral:")
    rejected = _rejected(fields.attributes(request, "attributeScores"), text, coral=coral)
    if rejected is not None:
        by = "Coral" if coral else key.name
        decision = Decision("rejected" if rejected else "approved", by, "perspective")
        await worker.decide(key.community, decision, text=text, id=fields.comment_id(token))
    verdict, _ = await worker.judge(key.community, text)
    answer: Fields = {"detectedLanguages": [verdict.language]}
    if languages:
        answer["requestedLanguages"] = languages
    if token is not None:
        answer["clientToken"] = token
    return msgspec.json.encode(answer)


def _rejected(suggested: dict[str, Fields], text: str, *, coral: bool) -> bool | None:
    """None if the scores decide nothing: a comment that is no threat may still be an insult.

    Coral sends its decision under whichever attribute it scores with.
    """
    if not suggested:
        raise InputError("Missing attribute_scores")
    overall: list[bool] = []
    kinds: list[bool] = []
    for attribute, given in suggested.items():
        main = attribute in _OLD_CORAL or fields.score_named(attribute) == "score" or coral
        if (value := _value(attribute, given, text)) is not None:
            high = value >= 0.5
            (overall if main else kinds).append(high == _OLD_CORAL.get(attribute, True))
    return any(overall) if overall else any(kinds) or None


def _value(attribute: str, given: Fields, text: str) -> float | None:
    """The score of the whole comment, if its spans say as much."""
    summary = fields.field(given, "summaryScore", dict)
    spans = [
        fields.checked(span, "spanScores", dict)
        for span in fields.field(given, "spanScores", list) or []
    ]
    if summary is None and not spans:
        raise InputError(f"Attribute {attribute} needs a summary_score or span_scores.")
    length, stretches, highest = scores.utf16_length(text), [], 0.0
    for span in spans:
        begin, end = fields.number(span, "begin"), fields.number(span, "end")
        if begin is None or end is None or not 0 <= begin < end <= length:
            raise InputError(f"Each span of {attribute} needs a begin and end within the comment.")
        highest = max(highest, _probability(fields.field(span, "score", dict), attribute))
        stretches.append((begin, end))
    if summary is not None:
        return _probability(summary, attribute)
    covered = 0.0
    for begin, end in sorted(stretches):
        covered = max(covered, end) if begin <= covered else covered
    return highest if highest >= 0.5 or covered == length else None


def _probability(score: Fields | None, attribute: str) -> float:
    if score is None:
        raise InputError(f"Each span of {attribute} needs a score.")
    fields.check_score_type(score.get("type"), attribute)
    value = fields.number(score, "value") or 0.0  # Protocol buffers leave out a zero.
    if not 0 <= value <= 1:
        raise InputError(f"The score of {attribute} must lie between 0 and 1.")
    return value
