"""Samples that are chosen by a hash of the person, and so are the same however the batches are cut."""

import numpy as np
import pandas as pd
import pyarrow as pa

# About how many each part is fitted on, where there are more.
PEOPLE_FOR_AREAS = 100_000
PEOPLE_FOR_ROUTINE = PEOPLE_FOR_SEGMENTS = 1000
PEOPLE_FOR_CLASSIC_PLOT = 200
DAYS_FOR_ROUTINE = 2000


def hashed(texts: pa.Array) -> np.ndarray:
    return pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)


def drawn(hashes: np.ndarray, wanted: float, among: float) -> np.ndarray:
    """Whether each hash is in a sample of about `wanted`. It is then in the sample of any smaller group."""
    return hashes * (among / 2**64) < wanted
