"""Cutting a large text file between its records, so that the parts can be read at the same time."""

import codecs
import re
from pathlib import Path
from typing import IO, Any, AnyStr, NamedTuple

import numpy as np

from mobility.common.compiled import kernel
from mobility.loaders.files import DECOMPRESSORS, MB

PART_BYTES = 80 * MB
MAX_LINES_IN_A_VALUE = 100
STRETCH = 192  # bytes, so that a count fits in one
QUOTE, LINE_FEED, RETURN, SPACE = b'"\n\r '
# In these, a line can be decoded without those before it, and quotes and line ends mean nothing else.
_CUTTABLE = re.compile(r"ascii|utf-8|iso8859|cp(125\d|932|949|950)|gb|big5|euc|shift_jis|koi8|mac-")


class TextPart(NamedTuple):
    span: range  # of bytes
    lines_before: int


def text_parts(path: Path, encoding: str) -> list[TextPart]:
    """None at all if the file is small, or can only be read from its beginning."""
    size = path.stat().st_size
    wanted = max(round(size / PART_BYTES), 2 * (size > PART_BYTES / 4))
    if (
        wanted < 2
        or path.suffix.lower() in DECOMPRESSORS
        or not _CUTTABLE.match(codecs.lookup(encoding).name)
    ):
        return []
    parts: list[TextPart] = []
    start = lines_before = lines = 0
    with path.open("rb") as file:
        while block := file.read(min(MB // 2, PART_BYTES)) + file.readline(MB):
            if (marks := count_marks(block)).quotes % 2:
                marks = count_marks(block := close_quote(block, file))
            lines += marks.lines
            if file.tell() >= size * (len(parts) + 1) / wanted and block.endswith(b"\n"):
                parts.append(TextPart(range(start, file.tell()), lines_before))
                start, lines_before = file.tell(), lines
    return [*parts, TextPart(range(start, size), lines_before)] if start < size else parts


class Marks(NamedTuple):
    lines: int  # each ends in a line feed, a return, or both
    quotes: int
    quotes_after_a_space: int


def count_marks(data: bytes) -> Marks:
    lines, quotes, spaced = _count_marks(np.frombuffer(data, np.uint8))
    return Marks(lines + data.endswith((b"\n", b"\r")), quotes + data.endswith(b'"'), spaced)


@kernel
def _count_marks(data: np.ndarray) -> tuple[Any, Any, Any]:
    """In all but the last byte. Counting in single bytes, a stretch at a time, is many times as quick."""
    all_lines = all_quotes = all_spaced = np.int64(0)
    for first in range(0, len(data) - 1, STRETCH):
        lines = quotes = spaced = np.uint8(0)
        for position in range(np.uint64(first), np.uint64(min(first + STRETCH, len(data) - 1))):
            byte, after = data[position], data[position + np.uint64(1)]
            lines = np.uint8(lines + ((byte == LINE_FEED) | ((byte == RETURN) & (after != LINE_FEED))))
            quotes = np.uint8(quotes + (byte == QUOTE))
            spaced = np.uint8(spaced + ((byte == SPACE) & (after == QUOTE)))
        all_lines, all_quotes, all_spaced = all_lines + lines, all_quotes + quotes, all_spaced + spaced
    return all_lines, all_quotes, all_spaced


def close_quote(text: AnyStr, stream: IO[AnyStr]) -> AnyStr:
    """The text, which ends inside a quoted value, with the lines that it needs to end outside."""
    quote = '"' if isinstance(text, str) else b'"'
    for _ in range(MAX_LINES_IN_A_VALUE):
        text += (more := stream.readline(MB))
        if more.count(quote) % 2:
            break
    return text
