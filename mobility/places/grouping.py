"""Cluster each person's sampled locations: features, PCA, and K-means with an automatic K."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mobility.arrays import filled
from mobility.cleaning.spells import Observed
from mobility.clustering import Clusterer
from mobility.features.pca import principal_components
from mobility.features.sample import Stack, sample_top, stacks
from mobility.features.spaces import affinities, choose_spaces, daily_use
from mobility.places.k_search import search_k, settle, together
from mobility.settings import Settings

SAME_PLACE = 0.4  # two locations are better together above this affinity, and apart below it
SERVES_BOTH = 0.45  # a tower with this affinity to all of another cluster lies between the two
OWN_CLUSTER_SHARE = 0.02  # with this much of the time, a location that is like no other is still no outlier
CLASSIC_TOP_N = 6


@dataclass(frozen=True)
class Clustered:
    """Every step for one stack of people, each array with a row per person."""

    stack: Stack
    scores: np.ndarray  # × N × components
    explained: np.ndarray  # × components
    curve: np.ndarray  # × K from 1: higher is better; NaN where not tried
    k: np.ndarray
    labels: np.ndarray  # × N; -1 for an outlier
    shared: np.ndarray  # × N; outliers for lying between two clusters


@dataclass(frozen=True)
class Grouping:
    space: np.ndarray  # per person
    by_context: np.ndarray  # per person: a location can serve several places, as a tower does
    rank: np.ndarray  # per location: its rank in the sample, or -1
    cluster: np.ndarray  # per location: numbered within the person; -1 for an outlier, or if not sampled
    shared: np.ndarray  # per location
    steps: list[Clustered]


def group_locations(observed: Observed, settings: Settings) -> Grouping:
    space = choose_spaces(observed, settings.space)
    rank = sample_top(observed, settings.top_n or (CLASSIC_TOP_N if settings.space == "ids" else None))
    rank[(space == "")[observed.locations.person]] = -1
    steps = list(_cluster(observed, rank, space, settings))
    cluster, shared = np.full(len(rank), -1, np.int32), np.zeros(len(rank), bool)
    for step in steps:
        real = step.stack.real
        sampled = step.stack.locations[real]
        cluster[sampled], shared[sampled] = step.labels[real], step.shared[real]
    by_context = (space == "handover") | ((space == "geo") & observed.traces.on_towers)
    return Grouping(space, by_context, rank, cluster, shared, steps)


def _cluster(
    observed: Observed, rank: np.ndarray, space: np.ndarray, settings: Settings
) -> Iterator[Clustered]:
    use = daily_use(observed)
    for stack in stacks(observed.locations.person, rank, space != ""):
        seconds = stack.of(observed.locations.seconds + 1)
        share = seconds / seconds.sum(axis=1, keepdims=True)
        weights = np.sqrt(share)  # plain shares would let a home's towers drown every other place
        if settings.space == "ids":
            yield _on_the_id_plane(observed, stack, weights, settings)
            continue
        affinity = affinities(observed, rank, use, stack, space[stack.people] == "geo")
        scores, explained = principal_components(affinity, weights)
        gain = (affinity - SAME_PLACE) * (1 - np.eye(weights.shape[1]))
        gain *= weights[:, :, None] * weights[:, None, :]
        notable = share >= OWN_CLUSTER_SHARE
        curve, k, labels = search_k(scores, weights, gain, (gain > 0).any(axis=2) | notable, settings)
        if settings.k is None:
            settle(labels, gain)
            labels[(together(labels).sum(axis=2) == 1) & ~notable] = -1
        shared = _between_clusters(affinity, labels, notable) & observed.traces.on_towers[stack.people, None]
        yield Clustered(stack, scores, explained, curve, k, np.where(shared, -1, labels), shared)


def _between_clusters(affinity: np.ndarray, labels: np.ndarray, notable: np.ndarray) -> np.ndarray:
    """Towers that go with every notable tower of another cluster, and can be spared from their own."""
    core = notable & (labels >= 0)
    same_core = (together(labels) & core[:, None, :]).astype(np.float32)
    misfits = (affinity < SERVES_BOTH).astype(np.float32) @ same_core.mT  # with each tower's cluster
    between = ((misfits == 0) & core[:, None, :] & (labels[:, :, None] != labels[:, None, :])).any(axis=2)
    return between & core & (same_core * ~between[:, None, :]).any(axis=2)


def _on_the_id_plane(observed: Observed, stack: Stack, weights: np.ndarray, settings: Settings) -> Clustered:
    """The classic analysis: area id against cell id, with K by silhouette, which suits so few points."""
    plane = [filled(observed.ids[name], 0)[observed.locations.code] for name in ("area", "cell")]
    scores, explained = principal_components(np.stack([stack.of(axis) for axis in plane], axis=-1), weights)
    labels, curve = np.full(weights.shape, -1, np.int32), np.full(weights.shape, np.nan)
    for person, real in enumerate(stack.real):
        most = (int(real.sum()) + 1) // 2
        model = Clusterer(
            settings.k or "auto", method=settings.method, criterion="silhouette", max_clusters=most
        )
        labels[person, real] = model.fit_predict(scores[person, real], sample_weight=weights[person, real])
        if model.choice_:
            curve[person, np.array(model.choice_.ks) - 1] = model.choice_.scores
    return Clustered(
        stack, scores, explained, curve, labels.max(axis=1) + 1, labels, np.zeros_like(stack.real)
    )
