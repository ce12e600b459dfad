"""Google's batch format: whole HTTP requests and responses as the parts of a multipart body."""

import re
import secrets
from email.message import Message
from functools import cache
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

from comity.errors import InputError
from comity.server.bodies import api_key
from comity.server.limits import BATCH_COMMENTS
from comity.server.perspective.errors import Reply

# The standard library's parser takes longer over a part than scoring it does.
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_ID = re.compile(rb"^content-id:(.*(?:\n[ \t].*)*+)", re.IGNORECASE | re.MULTILINE)
_REQUEST_LINE = re.compile(rb"POST (?:https?://[^/\s]*+)?([^?\s]*+)\??(\S*)")
_KEY_HEADER = re.compile(rb"^(authorization|x-goog-api-key):(.*)", re.IGNORECASE | re.MULTILINE)

_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}
_ANSWER_ID = b"Content-ID: <response-%b>\r\n"
_ANSWER = (
    b"--%b\r\nContent-Type: application/http\r\n%b\r\n"
    b"HTTP/1.1 %d %b\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n%b\r\n"
)


class Part(NamedTuple):
    id: bytes
    path: str
    key: str | None
    body: bytes


def read_parts(content_type: str, body: bytes) -> list[Part]:
    message = Message()
    message["content-type"] = content_type
    boundary = message.get_boundary()
    if message.get_content_type() != "multipart/mixed" or not boundary:
        raise InputError("A batch must be multipart/mixed, with a boundary.")
    pieces = (b"\n" + body).split(b"\n--" + boundary.encode(errors="replace"), BATCH_COMMENTS + 2)
    if len(pieces) > BATCH_COMMENTS + 2:
        raise InputError(f"A batch can hold at most {BATCH_COMMENTS:,} requests.")
    if len(pieces) < 3 or not pieces[-1].startswith(b"--"):
        raise InputError("The batch is empty, or lacks its closing boundary.")
    parts, target = [], cache(_target)  # Most parts have the same request line and headers.
    for piece in pieces[1:-1]:
        outer, inner, content, *_ = *_BLANK_LINE.split(piece, 2), b"", b""
        parts.append(Part(_content_id(outer), *target(inner), content))
    return parts


def write_parts(parts: list[Part], replies: list[Reply]) -> tuple[bytes, bytes]:
    """The content type and body of the answer to a batch. Clients need CRLF."""
    boundary = b"batch_" + secrets.token_hex(16).encode()
    written = [
        _ANSWER % (boundary, part.id and _ANSWER_ID % part.id, status, _PHRASES[status], body)
        for part, (status, body) in zip(parts, replies, strict=True)
    ]
    return b"multipart/mixed; boundary=" + boundary, b"".join([*written, b"--%b--\r\n" % boundary])


def _content_id(headers: bytes) -> bytes:
    found = _CONTENT_ID.search(headers)
    return found[1].translate(None, b"\r\n").strip().strip(b"<>") if found else b""


def _target(head: bytes) -> tuple[str, str | None]:
    """The path and API key of a part's request."""
    line = _REQUEST_LINE.match(head)
    path, query = line.groups() if line else (b"", b"")
    headers = [(name.lower(), value.strip()) for name, value in _KEY_HEADER.findall(head)]
    return unquote(path[:200].decode("latin-1")), api_key(query, headers)
