"""Which counts to hide, so that no small one is shown and no hidden one follows from the others.

The counts form a network, in which people flow from a source through their home zone and their work zone to a
sink. A zone's residents, a pair's commuters and a zone's workers are its edges, and what enters a node leaves
it. Subtraction therefore gives a hidden edge back exactly if it lies on no cycle of hidden edges: if it is a
bridge (Cox, 1980; Gusfield, 1988).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, depth_first_order, dijkstra

SOURCE, SINK = 0, 1


class Hidden(NamedTuple):
    pairs: np.ndarray
    residents: np.ndarray  # per zone
    workers: np.ndarray


def choose_hidden(
    home: np.ndarray, work: np.ndarray, people: np.ndarray, zones: int, min_count: int
) -> Hidden:
    """From a row per pair of zones with anyone in it. Zone number `zones` stands for no home, or no work.

    Pairs with such an end are never shown. How many there are in all is taken as known.
    """
    size, numbers = zones + 1, np.arange(zones)
    residents, workers = (np.bincount(end, people, size)[:zones].astype(np.int64) for end in (home, work))
    tail = np.concatenate([2 + home, np.full(zones, SOURCE), 2 + size + numbers])
    head = np.concatenate([2 + size + work, 2 + numbers, np.full(zones, SINK)])
    count = np.concatenate([people, residents, workers])
    never_shown = np.append((home == zones) | (work == zones), np.zeros(2 * zones, bool))
    hidden = never_shown | (count < min_count)
    if min_count > 1:
        network = _Network(tail, head, count, 2 + 2 * size)
        harmless = never_shown & (count >= min_count)
        while network.widen_remainders(hidden, min_count) or network.close_cycles(hidden, harmless):
            pass
    return Hidden(*np.split(hidden, [len(people), len(people) + zones]))


class _Network(NamedTuple):
    """Each method hides more edges, in place, and says whether it did. Empty edges protect nothing."""

    tail: np.ndarray
    head: np.ndarray
    people: np.ndarray  # per edge
    nodes: int

    def widen_remainders(self, hidden: np.ndarray, min_count: int) -> bool:
        """A total less its shown parts is a count too. Where that is small, the smallest part is hidden."""
        inflow, outflow = (
            np.bincount(end, self.people * hidden, self.nodes) for end in (self.head, self.tail)
        )
        remainder = abs(inflow - outflow)
        exposed = (remainder > 0) & (remainder < min_count)
        shown = np.flatnonzero(~hidden)
        shown = shown[np.argsort(self.people[shown], kind="stable")]  # of equals, a pair before a zone
        ends = np.column_stack([self.tail[shown], self.head[shown]]).ravel()
        nodes, first = np.unique(ends, return_index=True)
        smallest = shown[first[exposed[nodes]] // 2]
        hidden[smallest] = True
        return len(smallest) > 0

    def close_cycles(self, hidden: np.ndarray, harmless: np.ndarray) -> bool:
        """Put each bridge on a cycle, along the way that hides the fewest people."""
        before, used = hidden.sum(), np.flatnonzero(self.people > 0)
        edge_of = self._graph(used, used + 1)
        covered = np.zeros(len(hidden), bool)
        for bridge in self._bridges(np.flatnonzero(hidden & (self.people > 0))):
            if harmless[bridge] or covered[bridge]:
                continue
            others = used[used != bridge]
            cost = np.where(hidden[others], 1e-6, self.people[others])
            _, previous = dijkstra(
                self._graph(others, cost), False, self.tail[bridge], return_predecessors=True
            )
            node = self.head[bridge]
            if previous[node] < 0:  # its value is one of the totals, such as that of the people without work
                continue
            while (step := previous[node]) >= 0:
                edge = max(edge_of[step, node], edge_of[node, step]) - 1
                hidden[edge] = covered[edge] = True
                node = step
        return bool(hidden.sum() > before)

    def _graph(self, edges: np.ndarray, weights: np.ndarray) -> coo_array:
        ends = self.tail[edges].astype(np.int32), self.head[edges].astype(np.int32)
        return coo_array((weights, ends), (self.nodes, self.nodes)).tocsr()

    def _bridges(self, edges: np.ndarray) -> np.ndarray:
        """Point the edges of a depth-first search away from its root, and all others back. Only a bridge then
        joins two nodes that cannot reach each other (Robbins, 1939)."""
        tail, head = self.tail[edges], self.head[edges]
        _, component = connected_components(self._graph(edges, np.ones(len(edges))), directed=False)
        roots = np.unique(component, return_index=True)[1]
        # One more node joins the components, so that one search covers them all.
        ends = np.append(tail, np.full(len(roots), self.nodes)), np.append(head, roots)
        shape = (self.nodes + 1, self.nodes + 1)
        joined = coo_array((np.ones(len(ends[0])), ends), shape)
        order, parent = depth_first_order((joined + joined.T).tocsr(), self.nodes)
        rank = np.argsort(order)
        upper, lower = np.where(rank[tail] < rank[head], (tail, head), (head, tail))
        pointed = np.where(parent[lower] == upper, (upper, lower), (lower, upper))
        _, strong = connected_components(
            coo_array((np.ones(len(edges)), tuple(pointed)), shape), connection="strong"
        )
        return edges[strong[tail] != strong[head]]
