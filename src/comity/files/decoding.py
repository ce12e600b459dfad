"""Bytes to text and lines, a bounded piece at a time, from a file or a live pipe."""

import codecs
import io
import logging
import select
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from comity.files.table import MAX_ROW_CHARS, Block, Source, Table

logger = logging.getLogger(__name__)

# About as much text as the model scores best in one call.
PIECE_BYTES = 1 << 20
_MAX_LINES = 16_384
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


class TextStream:
    """The text of a binary stream, which must be seekable unless it is `live`."""

    def __init__(self, stream: IO[bytes], source: Source, *, live: bool = False) -> None:
        self.stream, self.source, self.live = stream, source, live
        name = source.encoding or ("utf-8" if live else self._detect())
        try:
            self.encoding = io.TextIOWrapper(io.BytesIO(), name).encoding
        except LookupError:
            raise source.error(f"'{name}' is not the name of an encoding.") from None

    def _detect(self) -> str:
        import chardet

        self.stream.seek(0)
        sample = self.stream.read(PIECE_BYTES)
        name = chardet.detect(
            sample, max_bytes=PIECE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )["encoding"]
        if name is None and b"\0" in sample[:16].partition(b"\n")[0]:
            raise self.source.error("this is a binary file, not text.")
        if name == "Windows-1252":
            logger.warning("Reading %r as %s. If it isn't, use --encoding.", str(self.source), name)
        return "utf-8" if name in (None, "ascii") else str(name)

    def pieces(self) -> Iterator[str]:
        """The text from the top. An empty piece means that a live pipe has run dry for now."""
        if not self.live:
            self.stream.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        size = lines = 0
        while True:
            data, dry = self._read()
            self.source.check_size(size + len(data))
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
                line = lines + before.count(b"\n") + 1
                raise self.source.error(
                    f"line {line} is not {self.encoding} text. "
                    "If this is not a binary file, name its encoding with --encoding."
                ) from None
            if not data:
                return
            yield text if size else text.removeprefix("\ufeff")
            size, lines = size + len(data), lines + text.count("\n")
            if dry:
                yield ""

    def _read(self) -> tuple[bytes, bool]:
        if not self.live:
            return self.stream.read(PIECE_BYTES), False
        data = bytearray()
        while len(data) < PIECE_BYTES and (part := self.stream.read1(PIECE_BYTES)):  # type: ignore[attr-defined]
            data += part
            try:  # A fast writer gets a moment to refill the pipe, so that blocks stay large.
                ready = select.select([self.stream], [], [], 0.02 * (len(part) >= 4096))[0]
            except (OSError, ValueError):  # Windows can't ask a pipe.
                ready = []
            if not ready:
                return bytes(data), True
        return bytes(data), False

    def lines(self, *, newline: str = "") -> Iterator[list[str]]:
        """Batches of whole lines with their endings. An empty batch is a dry pipe."""
        rest, count = "", 0
        for piece in self.pieces():
            if not piece:
                yield []
                continue
            lines = io.StringIO(rest + piece, newline=newline).readlines()
            rest = "" if lines[-1].endswith("\n") else lines.pop()
            count += len(lines)
            parts = -(-len(lines) // _MAX_LINES)
            for part in range(parts):
                yield lines[part * len(lines) // parts : (part + 1) * len(lines) // parts]
            if len(rest) > MAX_ROW_CHARS:
                raise self.source.error(f"it has over {MAX_ROW_CHARS:,} characters.", count + 1)
        if rest:
            yield [rest]


def read_lines(text: TextStream) -> Table:
    """One comment a line. An empty line is an empty comment, so that answers line up."""

    def block(lines: list[str], first: int) -> Block:
        comments = [line.rstrip("\r\n") for line in lines]
        return Block(range(first, first + len(lines)), lambda _: comments)

    def blocks() -> Iterator[Block]:
        first = 1
        # As in other programs that read pipes, only a line feed ends a line there.
        for lines in text.lines(newline="\n" if text.live else ""):
            yield block(lines, first)
            first += len(lines)

    return Table(replace(text.source, format="lines"), ["text"], blocks)
