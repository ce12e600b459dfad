"""Google's batch format: whole HTTP requests and responses as the parts of a multipart body."""

import re
import secrets
from collections.abc import Iterable
from email.message import Message
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

from comity.errors import InputError
from comity.server.limits import BATCH_COMMENTS

# The standard library's parser takes longer over a part than scoring it does.
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_ID = re.compile(rb"^content-id:(.*(?:\n[ \t].*)*+)", re.IGNORECASE | re.MULTILINE)
_REQUEST_LINE = re.compile(rb"POST (?:https?://[^/\s]*+)?([^?\s]*+)\??(\S*)")
_KEY_HEADER = re.compile(rb"^(authorization|x-goog-api-key):(.*)", re.IGNORECASE | re.MULTILINE)


class Part(NamedTuple):
    id: bytes
    path: str
    query: bytes
    headers: list[tuple[bytes, bytes]]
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
    return [_part(piece) for piece in pieces[1:-1]]


def write_parts(answers: Iterable[tuple[bytes, int, bytes]]) -> tuple[bytes, bytes]:
    """The content type and body for each part's id, status and JSON. Clients need CRLF."""
    boundary = b"batch_" + secrets.token_hex(16).encode()
    lines = []
    for id, status, body in answers:
        lines += [b"--" + boundary, b"Content-Type: application/http"]
        lines += [b"Content-ID: <response-%b>" % id] if id else []
        lines += [b"", b"HTTP/1.1 %d %b" % (status, HTTPStatus(status).phrase.encode())]
        lines += [b"Content-Type: application/json; charset=UTF-8", b"", body]
    lines += [b"--%b--" % boundary, b""]
    return b"multipart/mixed; boundary=" + boundary, b"\r\n".join(lines)


def _part(piece: bytes) -> Part:
    outer, inner, body, *_ = *_BLANK_LINE.split(piece, 2), b"", b""
    found = _CONTENT_ID.search(outer)
    id = found[1].translate(None, b"\r\n").strip().strip(b"<>") if found else b""
    line = _REQUEST_LINE.match(inner)
    path, query = line.groups() if line else (b"", b"")
    key = _KEY_HEADER.search(inner)
    headers = [(key[1].lower(), key[2].strip())] if key else []
    return Part(id, unquote(path[:200].decode("latin-1")), query, headers, body)
