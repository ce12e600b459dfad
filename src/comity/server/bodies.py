"""Reading a request's body and key, within the limits."""

import re
from itertools import chain
from typing import Any
from urllib.parse import unquote

import msgspec
import pyjson5
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from comity.errors import InputError
from comity.server.errors import TooLargeError
from comity.server.limits import JSON_DEPTH

# Matches every escape that could be mistaken for a lone surrogate, and captures the real ones.
_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_KEY_IN_QUERY = re.compile(rb"(?:^|&)key=([^&]*)")
_NESTING = (dict, list)
_TOO_DEEP = f"The JSON is nested more than {JSON_DEPTH} levels deep."


async def read_body(scope: Scope, receive: Receive, limit: int) -> bytes:
    declared = header(scope["headers"], b"content-length")
    size, chunks = 0, []
    while int(declared or 0) <= limit and size <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size <= limit and not message.get("more_body"):
            return b"".join(chunks)
    raise TooLargeError(f"The request's body is larger than the limit of {limit:,} bytes.")


def parse_json(body: bytes, *, lenient: bool = False) -> Any:
    """Half of an emoji becomes U+FFFD, which keeps offsets. `lenient` takes unquoted keys too."""
    try:
        try:
            value = msgspec.json.decode(body)
        except msgspec.DecodeError:
            body = _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], body)
            if lenient:  # Encoding again refuses text that this parser allows and UTF-8 doesn't.
                loose = pyjson5.decode(body.decode("utf-8-sig"), maxdepth=JSON_DEPTH)
                body = msgspec.json.encode(loose)
            value = msgspec.json.decode(body)
    except (RecursionError, pyjson5.Json5NestingTooDeep):
        raise InputError(_TOO_DEEP) from None
    except UnicodeError:
        raise InputError("Invalid JSON payload received: it is not UTF-8.") from None
    except (ValueError, OverflowError, pyjson5.Json5Exception) as error:
        cause = error.message if isinstance(error, pyjson5.Json5Exception) else error
        raise InputError(f"Invalid JSON payload received: {str(cause)[:200]}.") from None
    if body.count(b"{") + body.count(b"[") > JSON_DEPTH:
        _check_depth(value)
    return value


def header(headers: list[tuple[bytes, bytes]], name: bytes) -> str | None:
    for key, value in headers:
        if key == name:
            return value.decode("latin-1")
    return None


def api_key(query: bytes, headers: list[tuple[bytes, bytes]]) -> str | None:
    """The key, from `?key=`, `X-Goog-Api-Key` or `Authorization: Bearer`."""
    if found := _KEY_IN_QUERY.search(query):
        return unquote(found[1].decode("latin-1"))
    scheme, _, bearer = (header(headers, b"authorization") or "").partition(" ")
    return bearer.strip() if scheme.lower() == "bearer" else header(headers, b"x-goog-api-key")


def _check_depth(value: Any) -> None:
    level = [value] if type(value) in _NESTING else []
    for _ in range(JSON_DEPTH):
        children = (each.values() if type(each) is dict else each for each in level)
        level = [child for child in chain.from_iterable(children) if type(child) in _NESTING]
    if level:
        raise InputError(_TOO_DEEP)
