"""Bytes to text and lines, a bounded piece at a time, from a file or a live pipe."""

import codecs
import io
import logging
import re
import select
from collections.abc import Iterator
from typing import IO

from comity.files.table import BLOCK_ROWS, MAX_ROW_CHARS, Block, Source, Table

logger = logging.getLogger(__name__)

# About as much text as the model scores best in one call.
PIECE_BYTES = 1 << 20
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
_TELLING_BYTES = 3  # Fewer than this beyond ASCII read as well in one old encoding as in another.


class TextStream:
    """The text of a binary stream. A pipe is `live`: it can be read only once.

    `top` is the start of the text, which tells its layout.
    """

    def __init__(self, stream: IO[bytes], source: Source) -> None:
        self.stream, self.source, self.live = stream, source, not stream.seekable()
        self._first = self._read(whole_line=True)
        self.encoding = source.encoding or self._detect()
        try:
            self.top = self._first[0].decode(self.encoding, "replace").lstrip("\ufeff")
        except (LookupError, UnicodeError):
            raise source.error(f"'{self.encoding}' is not the name of an encoding.") from None

    def _detect(self) -> str:
        import chardet

        sample = self._first[0]
        encodings = [*_UNICODE, *_old_encodings(sample)]
        name = chardet.detect(
            sample, max_bytes=PIECE_BYTES, include_encodings=encodings, no_match_encoding="utf-8"
        )["encoding"]
        if name is None and b"\0" in sample[:16].partition(b"\n")[0]:
            raise self.source.error(
                "this is a binary file. If it is compressed, unpack it; "
                "if it is UTF-16 text, use --encoding utf-16-le or utf-16-be."
            )
        if name in ("Windows-1252", "MacRoman"):
            logger.warning("Reading %r as %s. If it isn't, use --encoding.", str(self.source), name)
        return "utf-8" if name in (None, "ascii") else str(name)

    def pieces(self) -> Iterator[str]:
        """The text from the top. An empty piece means that a pipe has run dry for now."""
        data, dry = self._first
        if not self.live:
            self.stream.seek(len(data))
        decoder = codecs.getincrementaldecoder(self.encoding)()
        size = lines = 0
        while True:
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
            text, count = text if size else text.lstrip("\ufeff"), data.count(b"\n")
            parts = 1 + count // (2 * BLOCK_ROWS)  # Short lines take the most memory.
            for part in range(parts):
                yield text[part * len(text) // parts : (part + 1) * len(text) // parts]
            if dry:
                yield ""
            size, lines = size + len(data), lines + count
            data, dry = self._read()

    def _read(self, *, whole_line: bool = False) -> tuple[bytes, bool]:
        """The next bytes, and whether asking for more would have meant waiting."""
        if not self.live:
            return self.stream.read(PIECE_BYTES), False
        data = bytearray()
        while len(data) < PIECE_BYTES and (part := self.stream.read1(PIECE_BYTES)):  # type: ignore[attr-defined]
            data += part
            try:  # A fast writer gets a moment to refill the pipe, so that blocks stay large.
                ready = select.select([self.stream], [], [], 0.02 * (len(part) >= 4096))[0]
            except (OSError, ValueError):  # Windows can't ask a pipe.
                ready = []
            if not ready and (not whole_line or b"\n" in data):
                return bytes(data), True
        return bytes(data), False

    def lines(self) -> Iterator[tuple[range, list[str]]]:
        """Batches of lines, after their numbers. An empty batch is a dry pipe.

        In a pipe only a line feed ends a line, as in other programs that read pipes.
        """
        endings = io.IncrementalNewlineDecoder(None, translate=True)
        rest, first, has_returns = "", 1, False
        for piece in self.pieces():
            has_returns = has_returns or (not self.live and "\r" in piece)
            lines = (endings.decode(piece) if has_returns else piece).split("\n")
            lines[0] = rest + lines[0]
            rest = lines.pop()
            yield range(first, first + len(lines)), lines
            first += len(lines)
            if len(rest) > MAX_ROW_CHARS:
                raise self.source.error(f"it has over {MAX_ROW_CHARS:,} characters.", first)
        if rest:
            yield range(first, first + 1), [rest]


def _old_encodings(sample: bytes) -> list[str]:
    """Only the old Macintosh format ends its lines in a lone carriage return."""
    if re.match(rb"[^\r\n]*+\r++[^\n]", sample):
        return ["mac-roman"]
    beyond_ascii = len(sample) - len(sample.decode("ascii", "ignore"))
    return ["cp1252"] if beyond_ascii < _TELLING_BYTES else ["cp1252", "mac-roman"]


def read_lines(text: TextStream) -> Table:
    """One comment a line. An empty line is an empty comment, so that answers line up."""

    def block(rows: range, lines: list[str]) -> Block:
        return Block(rows, lambda _: [line.rstrip("\r") for line in lines])

    return Table(text.source, ["text"], lambda: (block(*batch) for batch in text.lines()))
