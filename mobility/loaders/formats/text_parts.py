"""Cutting a large text file between its records, so that the parts can be read at the same time."""

import codecs
import re
from pathlib import Path
from typing import IO, AnyStr, NamedTuple

import numpy as np

from mobility.loaders.files import DECOMPRESSORS, MB

PART_BYTES = 80 * MB
MAX_LINES_IN_A_VALUE = 100
QUOTE, LINE_FEED, RETURN = b'"\n\r'
# In these, a line can be decoded without those before it, and the three bytes above mean nothing else.
_CUTTABLE = re.compile(r"ascii|utf-8|iso8859|cp(125\d|932|949|950)|gb|big5|euc|shift_jis|koi8|mac-")


class TextPart(NamedTuple):
    span: range  # of bytes
    lines_before: int


def text_parts(path: Path, encoding: str) -> list[TextPart]:
    """None at all if the file is small, or can only be read from its beginning."""
    size = path.stat().st_size
    wanted = round(size / PART_BYTES)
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
            block = close_quote(block, count_byte(block, QUOTE), file)
            lines += _count_lines(block)
            if file.tell() >= size * (len(parts) + 1) / wanted and block.endswith(b"\n"):
                parts.append(TextPart(range(start, file.tell()), lines_before))
                start, lines_before = file.tell(), lines
    return [*parts, TextPart(range(start, size), lines_before)] if start < size else parts


def count_byte(data: bytes, byte: int) -> int:
    """Several times as fast as `bytes.count`, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte)) if byte in data else 0


def close_quote(text: AnyStr, quotes: int, stream: IO[AnyStr]) -> AnyStr:
    """The text, which holds so many quotes, with the lines that it needs to end outside a quoted value."""
    quote = '"' if isinstance(text, str) else b'"'
    for _ in range(MAX_LINES_IN_A_VALUE * (quotes % 2)):
        text += (more := stream.readline(MB))
        if more.count(quote) % 2:
            break
    return text


def _count_lines(block: bytes) -> int:
    """A line ends in a line feed, a return, or both."""
    lines = count_byte(block, LINE_FEED)
    if RETURN in block:
        data = np.frombuffer(block, np.uint8)
        lines += int(np.count_nonzero((data[:-1] == RETURN) & (data[1:] != LINE_FEED)))
        lines += data[-1] == RETURN
    return int(lines)
