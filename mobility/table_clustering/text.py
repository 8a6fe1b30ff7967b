"""Texts as TF-IDF vectors, and clusters of them as their top terms."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from mobility.clustering.points import unit_rows
from mobility.common.arrays import example_rows
from mobility.common.errors import MobilityError

DIMENSIONS = 100
SAMPLE_SIZE = 20_000  # distinct texts, on which the dimensions are found
TOP_TERMS = 5
# Thai, Lao, Myanmar, Khmer, kana and Han, which are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_RUN = re.compile(f"([{_UNSPACED}]+)|([^ {_UNSPACED}]{{2,}})")


@dataclass(frozen=True)
class TextFeatures:
    points: np.ndarray  # a unit vector per text, or NaN for one that shares no term with another
    weights: Any  # the sparse TF-IDF, a row per text
    terms: np.ndarray

    def top_terms(self, members: np.ndarray) -> str:
        """The terms that these texts use most, compared with the other texts."""
        inside = np.asarray(self.weights[members].mean(axis=0)).ravel()
        outside = 0 if members.all() else np.asarray(self.weights[~members].mean(axis=0)).ravel()
        top = np.argsort(-(inside - outside).round(9), kind="stable")[:TOP_TERMS]
        return ", ".join(self.terms[top[inside[top] > 0]])


def text_features(texts: pd.Series) -> TextFeatures:
    written = pa.array(texts.astype("str").fillna("").str.normalize("NFKC").str.casefold())
    # Arrow's patterns know combining marks, without which words in many scripts fall apart.
    plain = pc.replace_substring_regex(written, r"[^\pL\pM\pN]+", " ").to_pandas()
    places, distinct = pd.factorize(plain, sort=True)
    in_order = np.sort(places)  # so that no sum depends on the order of the rows
    vectorizer = TfidfVectorizer(analyzer=terms_of, sublinear_tf=True, min_df=2)
    try:
        weights = vectorizer.fit_transform(distinct[in_order])[example_rows(in_order, len(distinct))]
    except ValueError as error:
        raise MobilityError(f"No two rows of {texts.name!r} have a term in common.") from error
    sample = weights[:: len(distinct) // SAMPLE_SIZE + 1]
    axes = randomized_svd(sample, min(DIMENSIONS, *sample.shape), random_state=0)[2]
    points = unit_rows(weights @ axes.T)
    points[~points.any(axis=1)] = np.nan
    return TextFeatures(points[places], weights[places], vectorizer.get_feature_names_out())


def terms_of(text: str) -> list[str]:
    """Words, and each pair of neighbouring characters in a script without spaces."""
    terms = []
    for unspaced, word in _RUN.findall(text):
        if unspaced:
            terms += [unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1))]
        elif word not in ENGLISH_STOP_WORDS:
            terms.append(word)
    return terms
