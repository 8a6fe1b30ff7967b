"""Clustering beside scikit-learn: python benchmarks/clustering.py [public] [generated] [large] [methods]"""

import sys
import time
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from harness import SHARED, Unavailable, need, print_table, say
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from mobility.clustering import Clusterer
from mobility.clustering.options import CRITERIA, METHODS
from mobility.table_clustering import cluster

SEED = 2027  # no setting was tried on the sets that this gives


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def count(labels: np.ndarray) -> int:
    return len(np.unique(labels[labels >= 0]))


def automatic(points: np.ndarray) -> np.ndarray:
    return Clusterer().fit_predict(points)


def peer(points: np.ndarray, k: int, starts: int = 10) -> np.ndarray:
    return KMeans(k, n_init=starts, random_state=0).fit_predict(points)


def peer_sweep(points: np.ndarray) -> np.ndarray:
    candidates = (peer(points, k, starts=3) for k in range(2, 61))
    return max(candidates, key=lambda labels: silhouette_score(points, labels))


def public() -> None:
    """The published sets. Noise counts as one more class."""
    rows = []
    for path in sorted(need(SHARED / "data" / "clusters").glob("*.csv.gz")):
        say(path.name)
        table = pd.read_csv(path)
        truth = table.pop("label").to_numpy() - 1
        points, name = table.to_numpy(float), path.name.removesuffix(".csv.gz")
        for who, (labels, seconds) in {
            "Mobility": timed(automatic, points),
            "scikit-learn, K = 2 to 60 by silhouette": timed(peer_sweep, points),
            "scikit-learn, given the true K": timed(peer, points, count(truth)),
        }.items():
            rows.append((name, who, count(truth), count(labels), adjusted_rand_score(truth, labels), seconds))
    runs = pd.DataFrame(rows, columns=["name", "who", "true_k", "k", "ari", "seconds"])
    ours = runs[runs.who == "Mobility"].round(3)
    print_table(
        ["Set", "True K", "Our K", "Adjusted Rand"], ours[["name", "true_k", "k", "ari"]].to_numpy().tolist()
    )
    print_table(
        ["Public sets", "Right K", "Mean adjusted Rand", "Seconds"],
        [
            [
                who,
                f"{(run.k == run.true_k).sum()} of {len(run)}",
                f"{run.ari.mean():.3f}",
                f"{run.seconds.sum():.1f}",
            ]
            for who, run in runs.groupby("who", sort=False)
        ],
    )


def make_set(k: int, columns: int, noise: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Tilted Gaussians of 25 to 250 points, with spreads up to fourfold apart, over even noise."""
    spreads, sizes = 2 ** rng.uniform(-1, 1, k), (25 * 10 ** rng.random(k)).astype(int)
    centres, side = np.zeros((1, columns)), 1.0
    while (placed := len(centres)) < k:
        centre = rng.uniform(-side, side, columns)
        needed = (spreads[:placed] + spreads[placed]) * max(2.5, np.sqrt(columns))
        if (np.linalg.norm(centres - centre, axis=1) > needed).all():
            centres = np.vstack([centres, centre])
        side *= 1.01
    groups = []
    for centre, spread, size in zip(centres, spreads, sizes, strict=True):
        tilt = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        groups.append(
            centre + rng.normal(size=(size, columns)) * rng.uniform(0.5, 1, columns) @ tilt * spread
        )
    points = np.vstack(groups)
    outliers = round(len(points) * noise / (1 - noise))
    scatter = rng.uniform(points.min(axis=0) - 5, points.max(axis=0) + 5, (outliers, columns))
    return np.vstack([points, scatter]), np.repeat([*range(k), -1], [*sizes, outliers])


def generated() -> None:
    rng, rows = np.random.default_rng(SEED), []
    for noise in (0, 0.05, 0.2):
        say(f"Generated sets with {noise:.0%} noise")
        runs = []
        for k, columns in product((1, 2, 3, 5, 8, 12, 20, 35, 50), (2, 3, 8, 32)):
            points, truth = make_set(k, columns, noise, rng)
            labels = automatic(points)
            ours, theirs = (adjusted_rand_score(truth, found) for found in (labels, peer(points, k)))
            lost, caught = (
                (labels[among] < 0).sum() / max(among.sum(), 1) for among in (truth >= 0, truth < 0)
            )
            runs.append((count(labels) == k, ours, theirs, lost, caught))
        right, ours, theirs, lost, caught = np.mean(runs, axis=0)
        shares = f"{lost:.2%}", f"{caught:.0%}" if noise else ""
        rows.append(
            [
                f"{noise:.0%}",
                f"{right * len(runs):.0f} of {len(runs)}",
                f"{ours:.3f}",
                f"{theirs:.3f}",
                *shares,
            ]
        )
    header = ["Noise", "Right K", "Adjusted Rand", "scikit-learn, true K", "Members lost", "Noise rejected"]
    print_table(header, rows)


def large() -> None:
    """A million rows with K fixed, both with their defaults, the better of two runs."""
    rows = []
    for columns, (shape, k) in product((2, 16), [("blobs", 8), ("blobs", 50), ("even", 20)]):
        say(f"A million rows of {columns} columns, K = {k}")
        if shape == "blobs":
            points = make_blobs(1_000_000, columns, centers=k, random_state=SEED)[0]
        else:
            points = np.random.default_rng(SEED).random((1_000_000, columns))
        (ours, our_time), (theirs, their_time) = (
            min((timed(model.fit, points) for _ in range(2)), key=lambda run: run[1])
            for model in (Clusterer(k), KMeans(k, random_state=0))
        )
        ratios = f"{their_time / our_time:.1f}×", f"{ours.inertia_ / theirs.inertia_:.4f}"
        rows.append([f"{shape}, {columns} columns", k, f"{our_time:.2f}", f"{their_time:.2f}", *ratios])
    print_table(["A million rows", "K", "Seconds", "scikit-learn", "Speed", "Error, ours to theirs"], rows)


def methods() -> None:
    """Every method and criterion on a table of seven blobs, and the costlier kinds of table."""
    rng = np.random.default_rng(SEED)
    points, truth = make_blobs(1_000_000, 8, centers=7, random_state=SEED)
    table = pd.DataFrame(points)

    def run(rows: pd.DataFrame, **options: Any) -> str:
        cluster(rows[:300], **options)  # compiles and imports
        found, seconds = timed(lambda: cluster(rows, **options).cluster.to_numpy())
        return f"{seconds:.1f} s, {adjusted_rand_score(truth[: len(rows)], found):.2f}"

    rows = []
    for method in METHODS:
        say(method)
        sweeps = [run(table[:10_000], method=method, criterion=criterion) for criterion in CRITERIA]
        rows.append([method, *sweeps, run(table, method=method)])
    print_table(["Method", *CRITERIA, "default, a million rows"], rows)

    # Half of a text's 25 words are its topic's. Words follow Zipf's law.
    shared, own = ((size ** rng.random((100_000, 25))).astype(int) for size in (20_000, 500))
    words = np.where(rng.random(own.shape) < 0.5, shared, own + 20_000 + 500 * truth[: len(own), None])
    texts = pd.DataFrame({"text": [" ".join(f"w{word}" for word in text) for text in words.tolist()]})
    gaps = table[:100_000].mask(rng.random((100_000, 8)) < 0.1)
    rows = [["10% of values missing", run(gaps)], ["texts of 25 words", run(texts, text="text")]]
    print_table(["100,000 rows", "default"], rows)


if __name__ == "__main__":
    warm_up = np.random.default_rng(0).random((300, 2))
    automatic(warm_up), peer(warm_up, 2)
    for benchmark in (public, generated, large, methods):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            try:
                benchmark()
            except Unavailable as reason:
                say(f"Skipped: {reason}")
