"""About how many people a range of user ids holds, however many spills each of them is in."""

import numpy as np
import pyarrow as pa

from mobility.common.compiled import kernel

ONE_IN = 256


def sampled_users(ids: pa.StringArray) -> set[str]:
    """One id in `ONE_IN`, chosen by its spelling, so that every spill chooses the same."""
    _, offsets, text = ids.buffers()
    ends = np.frombuffer(offsets, np.int32, len(ids) + 1, ids.offset * 4)
    hashes = np.zeros(len(ids), np.uint64)
    _hash_each(np.frombuffer(text, np.uint8), ends, hashes)
    return set(ids.filter(hashes < 2**64 // ONE_IN).to_pylist())


@kernel
def _hash_each(text: np.ndarray, offsets: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        for position in range(offsets[row], offsets[row + 1]):
            mixed = (hashes[row] ^ np.uint64(text[position])) * np.uint64(0x9E3779B97F4A7C15)  # 2**64 / φ
            hashes[row] = mixed ^ (mixed >> np.uint64(29))
