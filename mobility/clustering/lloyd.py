"""Lloyd's algorithm as partial sums, for tables that are large or spread over several machines."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from mobility.clustering.kernels import MAX_ROUNDS, SQUARED, TOLERANCE, add_up, assign

BLOCK_VALUES = 32_768  # a block stays in the processor's cache while every centre is tried
Outcome = TypeVar("Outcome")


class PartialSums(NamedTuple):
    sums: np.ndarray  # per centre, the weighted sum of the points nearest to it
    weights: np.ndarray
    error: float


def nearest(points: np.ndarray, centres: np.ndarray, metric: int = SQUARED) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, and its distance from it."""
    labels, costs = np.empty(len(points), np.int64), np.empty(len(points))
    centres = np.require(centres, np.float64, ["C", "W"])

    def assign_block(block: slice, columns: np.ndarray) -> None:
        assign(columns, centres, metric, labels[block], costs[block], np.empty(columns.shape[1]))

    by_block(points, assign_block)
    return labels, costs


def partial_sums(points: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> PartialSums:
    """The assignment step on one partition of the points."""
    weights, centres = (np.require(array, np.float64, ["C", "W"]) for array in (weights, centres))
    shape = len(centres), centres.shape[1] + 1

    def add_block(block: slice, columns: np.ndarray) -> tuple[np.ndarray, float]:
        count = columns.shape[1]
        labels, costs, sums = np.empty(count, np.int64), np.empty(count), np.empty(shape)
        assign(columns, centres, SQUARED, labels, costs, np.empty(count))
        add_up(columns, weights[block], labels, sums)
        return sums, (weights[block] * costs).sum()

    blocks = by_block(points, add_block)
    total = sum((sums for sums, _ in blocks), np.zeros(shape))
    return PartialSums(total[:, :-1], total[:, -1], float(sum(error for _, error in blocks)))


def run_lloyd(
    step: Callable[[np.ndarray], Iterable[PartialSums]], centres: np.ndarray, *, tolerance: float = TOLERANCE
) -> np.ndarray:
    """Improve `centres` until the error settles. `step(centres)` gives every partition's `partial_sums`."""
    centres = np.array(centres, np.float64)
    for _ in range(MAX_ROUNDS):
        sums, weights, error = (np.sum(values, axis=0) for values in zip(*step(centres), strict=True))
        previous = centres
        centres = np.divide(sums, weights[:, None], out=previous.copy(), where=weights[:, None] > 0)
        saved = weights @ ((centres - previous) ** 2).sum(axis=1)
        if saved <= tolerance * error:
            break
    return centres


def by_block(points: np.ndarray, work: Callable[[slice, np.ndarray], Outcome]) -> list[Outcome]:
    """Call `work(block, columns)` on fixed blocks, so that no sum depends on the number of threads."""
    size = max(BLOCK_VALUES // (points.shape[1] + 2), 256)
    blocks = [slice(first, first + size) for first in range(0, len(points), size)]

    def run(share: Iterable[slice]) -> list[Outcome]:
        return [work(block, np.array(points[block].T, np.float64, order="C")) for block in share]

    if len(blocks) <= 16:
        return run(blocks)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        shares = pool.map(run, (blocks[first : first + 8] for first in range(0, len(blocks), 8)))
        return [outcome for share in shares for outcome in share]
