"""Reading the fields of a request as Google's JSON parser does: in either case, null as unset."""

import math
import re
from functools import cache
from typing import Any, TypeVar

from comity.errors import InputError
from comity.server import limits
from comity.server.bodies import parse_json
from comity.server.errors import TooLargeError
from comity.server.perspective.errors import Refusal
from comity.server.storage.queue import text_digest

T = TypeVar("T")
Fields = dict[str, Any]

_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}
_SCORES = {
    "TOXICITY": "score",
    "SEVERE_TOXICITY": "severe_toxicity",
    "IDENTITY_ATTACK": "identity_attack",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
}
_SCORES |= {f"{name}_EXPERIMENTAL": score for name, score in _SCORES.items()}
_SCORES |= {"TOXICITY_FAST": "score", "OBSCENE": "obscene"}
_MOST_LANGUAGES = 50


def parse(body: bytes) -> Fields:
    if len(body) > limits.BODY_BYTES:  # Only a part of a batch can be.
        raise TooLargeError(f"A request can have at most {limits.BODY_BYTES:,} bytes.")
    return checked(parse_json(body or b"{}", lenient=True), "body", dict)


def field(fields: Fields, name: str, kind: type[T]) -> T | None:
    value = _either_case(fields, name)
    return None if value is None else checked(value, name, kind)


def checked(value: Any, name: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InputError(f"Invalid value at '{_snake(name)}': it must be {_KINDS[kind]}.")
    return value


def flag(fields: Fields, name: str) -> bool:
    value = _either_case(fields, name)
    if value is None or isinstance(value, bool):
        return bool(value)
    if (written := str(value).lower()) not in ("true", "false"):
        raise InputError(f"Invalid value at '{_snake(name)}': it must be true or false.")
    return written == "true"


def number(fields: Fields, name: str) -> float | None:
    value = _either_case(fields, name)
    if isinstance(value, dict):
        value = value.get("value", 0)
    if value is None:
        return None
    try:
        if not isinstance(value, bool) and math.isfinite(result := float(value)):
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"Invalid value at '{_snake(name)}': it must be a number.")


def comment_text(request: Fields) -> str:
    """The comment's text, once it and its context are found to be in order."""
    comment = field(request, "comment", dict) or {}
    text = field(comment, "text", str)
    if not text:
        raise Refusal("COMMENT_EMPTY", "Comment must be non-empty.")
    if (size := len(text.encode())) > (limit := limits.PERSPECTIVE_COMMENT_BYTES):
        message = f"Comment text was too many bytes. Value ({size}) exceeded limit ({limit})."
        raise Refusal("COMMENT_TOO_LONG", message)
    if (kind := comment.get("type")) == "HTML":
        raise InputError("Currently, only 'PLAIN_TEXT' comments are supported")
    if kind not in (None, "PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise InputError("Unknown text type")
    context = field(request, "context", dict)
    if context and field(context, "entries", list):  # noqa: SIM102
        if field(context, "articleAndParentComment", dict) is not None:
            raise InputError(
                "Context can have either entries or article_and_parent_comment, but both fields "
                "were populated."
            )
    return text


def languages(request: Fields) -> list[str]:
    codes = _either_case(request, "languages") or []
    codes = [codes] if isinstance(codes, str) else checked(codes, "languages", list)
    if len(codes) > _MOST_LANGUAGES:
        raise InputError(f"A request can name at most {_MOST_LANGUAGES} languages.")
    return [checked(code, "languages", str)[:35] for code in codes]


def attributes(request: Fields, name: str) -> dict[str, Fields]:
    """A map from attribute names to their options or scores."""
    given = field(request, name, dict) or {}
    if len(given) > limits.PERSPECTIVE_ATTRIBUTES:
        raise InputError(f"A request can name at most {limits.PERSPECTIVE_ATTRIBUTES} attributes.")
    return {
        key: {} if value is None else checked(value, name, dict) for key, value in given.items()
    }


def score_named(attribute: str) -> str:
    """Which of a verdict's attributes answers for one of Perspective's; "score" is the main one."""
    name, pinned, version = attribute.partition("@")
    if name not in _SCORES or (pinned and not version.isdigit()):
        raise InputError(f"Unknown requested attribute: {attribute[:200]}")
    return _SCORES[name]


def check_score_type(kind: Any, attribute: str) -> None:
    if kind not in (None, "PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
        raise InputError(
            f"Requested score type {str(kind)[:200]} is not supported by attribute {attribute}"
        )


def comment_id(token: str | None) -> str:
    """A `clientToken` as a comment's id. It has no limit of its own, so a long one is hashed."""
    return text_digest(token).hex() if token and len(token) > limits.ID_CHARS else token or ""


def _either_case(fields: Fields, name: str) -> Any:
    value = fields.get(name)
    return fields.get(_snake(name)) if value is None else value


@cache
def _snake(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()
