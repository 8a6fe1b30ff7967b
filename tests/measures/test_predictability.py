from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobility.measures.lempel_ziv import lempel_ziv_bits
from mobility.measures.predictability import FOLDS, fano_bound, predictability

PLACES = 4
RUNS = st.lists(st.tuples(st.integers(0, PLACES - 1), st.integers(1, 5)), max_size=25)
SEQUENCES = st.lists(
    RUNS.map(lambda runs: [place for place, length in runs for _ in range(length)]), min_size=1, max_size=4
)


def measured(sequences):
    person = np.arange(len(sequences)).repeat([len(each) for each in sequences])
    place = person * PLACES + np.array([place for each in sequences for place in each], int)
    return predictability(person, place, np.arange(len(sequences)).repeat(PLACES), len(sequences))


def lempel_ziv_by_search(sequence):
    text, total = "".join(map(chr, sequence)), 3
    for start in range(1, len(text) - 1):
        end = start + 1
        while end < len(text) and text[start:end] in text[:start]:
            end += 1
        total += end + (end == len(text)) - start
    return len(text) * np.log2(len(text)) / total


def accuracy_by_refitting(sequence):
    steps, hits = list(pairwise(sequence)), 0
    folds = [number * FOLDS // len(steps) for number in range(len(steps))]
    for (origin, to), fold in zip(steps, folds, strict=True):
        seen = Counter(b for (a, b), other in zip(steps, folds, strict=True) if a == origin and other != fold)
        hits += bool(seen) and to == max(sorted(seen), key=seen.get)
    return hits / len(steps)


@given(SEQUENCES)
def test_each_measure_equals_its_plain_definition(sequences):
    found = measured(sequences)
    for person, sequence in enumerate(sequences):
        mine = {name: values[person] for name, values in found.items()}
        if not sequence:
            assert np.isnan(list(mine.values())).all()
            continue
        shares = np.unique(sequence, return_counts=True)[1] / len(sequence)
        assert mine["random_entropy_bits"] == pytest.approx(np.log2(len(shares)))
        assert mine["uncorrelated_entropy_bits"] == pytest.approx(-shares @ np.log2(shares))
        assert mine["lempel_ziv_entropy_bits"] == pytest.approx(lempel_ziv_by_search(sequence))
        accuracy = accuracy_by_refitting(sequence) if len(sequence) > FOLDS else np.nan
        assert mine["next_place_accuracy"] == pytest.approx(accuracy, nan_ok=True)


@pytest.mark.parametrize("symbols", [2, 9, 40])
def test_lempel_ziv_equals_a_search_however_many_places_there_are(symbols):
    random = np.random.default_rng(symbols)
    rounds = random.integers(0, symbols, (6, 7), np.int32)
    sequences = [rounds[random.integers(0, 6, count)].ravel() for count in (40, 3, 25)]
    found = lempel_ziv_bits(np.cumsum([0, *map(len, sequences)]), np.concatenate(sequences))
    np.testing.assert_allclose(found, [*map(lempel_ziv_by_search, sequences)])


def test_the_bound_solves_fanos_equation_and_stays_between_chance_and_certainty():
    entropy = -0.9 * np.log2(0.9) - 0.1 * np.log2(0.1) + 0.1 * np.log2(49)
    bounds = fano_bound(np.array([entropy, 0, 5, 0.3]), np.array([50.0, 50, 4, 1]))
    np.testing.assert_allclose(bounds, [0.9, 1, 0.25, 1], atol=1e-6)


def test_the_predictor_is_not_scored_on_what_it_was_fitted_to():
    sequence = np.random.default_rng(0).integers(0, 40, 400)
    found = predictability(np.zeros(400, int), sequence, np.zeros(40, int), 1)
    assert found["next_place_accuracy"][0] < 0.06  # fitted to all of it, about 0.17
