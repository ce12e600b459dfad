"""JSON text, quickly, and also where a comment holds half of an emoji (a lone surrogate)."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

_BEYOND_ASCII = re.compile("[\x7f-\U0010ffff]+")


def from_json(text: str) -> Any:
    """Parse JSON, with the lone surrogates and NaN that exports often hold."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return json.loads(text)


def from_json_lines(lines: list[str]) -> Iterable[Any]:
    """`from_json` of each line. An error comes only after the values before it."""
    try:
        return list(map(msgspec.json.Decoder().decode, lines))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return map(from_json, lines)


def to_json(value: Any, *, ascii_only: bool = False) -> str:
    """One line of JSON. NumPy values and dataclasses are taken, and NaN becomes null."""
    try:
        text = msgspec.json.encode(value, enc_hook=_builtin).decode()
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_builtin))
        return json.dumps(json.loads(text, parse_constant=lambda _: None), separators=(",", ":"))
    if ascii_only and (not text.isascii() or "\x7f" in text):
        return _BEYOND_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], text)
    return text


def to_objects(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> list[str]:
    """A JSON object for each row of `columns`."""
    fields = {f"field{index}": name for index, name in enumerate(names)}
    try:  # Structs are made and written several times as fast as dicts.
        struct = msgspec.defstruct("Row", list(fields), rename=fields, gc=False)
        lines = msgspec.json.Encoder(enc_hook=_builtin).encode_lines(map(struct, *columns))
    except ValueError:  # A lone surrogate, or a name that a struct can't have.
        return [to_json(dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True)]
    return lines.decode().split("\n")[:-1]


def _builtin(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
