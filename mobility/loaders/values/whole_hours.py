"""Times written as text, without their minutes and seconds. Few different ones are then left to parse."""

import numpy as np
import pyarrow as pa

from mobility.common.compiled import kernel

ZERO, NINE, COLON, SPACE, LETTER_T, POINT = b"09: T."


def to_whole_hours(text: pa.StringArray) -> tuple[pa.StringArray, np.ndarray]:
    """The text with 00 for those, and the seconds taken out. What is not plainly a clock is left alone."""
    valid, offsets, data = text.buffers()
    letters, taken_out = np.frombuffer(data or b"", np.uint8).copy(), np.zeros(len(text), np.int64)
    _clear_clocks(np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4), letters, taken_out)
    buffers = [valid, offsets, pa.py_buffer(letters)]
    return pa.Array.from_buffers(pa.string(), len(text), buffers, offset=text.offset), taken_out


@kernel
def _clear_clocks(offsets: np.ndarray, letters: np.ndarray, taken_out: np.ndarray) -> None:
    for row in range(len(taken_out)):
        first, end = offsets[row], offsets[row + 1]
        hour = position = first
        while position < end and letters[position] != COLON:
            hour = position + 1 if letters[position] in (SPACE, LETTER_T) else hour
            position += 1
        if position - hour != 1 and (position - hour != 2 or _two_digits(letters, hour, end) >= 24):
            continue
        for unit in (60, 1):
            count = _two_digits(letters, position + 1, end)
            if count >= 60 or letters[position] != COLON:
                break
            taken_out[row] += unit * count
            letters[position + 1] = letters[position + 2] = ZERO
            position += 3
        else:
            if position < end and letters[position] == POINT:
                while position + 1 < end and ZERO <= letters[position + 1] <= NINE:
                    position += 1
                    letters[position] = ZERO


@kernel
def _two_digits(letters: np.ndarray, first: int, end: int) -> int:
    """Their value, or 100 if there are none."""
    if first + 1 < end and ZERO <= letters[first] <= NINE and ZERO <= letters[first + 1] <= NINE:
        return int(10 * (letters[first] - ZERO) + letters[first + 1] - ZERO)
    return 100
