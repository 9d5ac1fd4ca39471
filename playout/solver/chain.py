"""Work out with what chance a trial ends in each state of its graph."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from playout.compiler.runtime import pauses
from playout.contract.experiment import Abandoned
from playout.kernels import flows
from playout.solver import stepping
from playout.solver.graph import Graph, TallyUnfit

_LEAST_WORK, _WORK_FOR_AN_EDGE = 2 * 10**7, 4  # on removing cycles. Those that stay are swept.


class Edges(NamedTuple):
    sources: Any
    targets: Any
    chances: Any
    steps: Any  # what each adds to the tallies

    @classmethod
    def of(cls, graph: Graph) -> "Edges":
        sources, targets, chances, steps = graph.edges.T
        return cls(sources, targets, chances.view(np.float64), steps)

    def only(self, kept: Any) -> "Edges":
        return self if kept.all() else Edges(*(each[kept] for each in self))

    def matrix(self, count: int) -> Any:
        return sparse.csr_array((self.chances, (self.sources, self.targets)), (count, count))


class Arrivals(NamedTuple):
    """Where the trial's chance ends up."""

    ends: Any  # the states after its last draw, each as often as its tallies differ
    tallies: Any  # packed
    chances: Any
    masses: Any  # by state, of the others: failed, open, or in a cycle with no way out
    left: float  # still under way


def components(edges: Edges, count: int) -> Any:
    """Label the states by the cycles that they lie in. Edges lead to no higher labels."""
    return csgraph.connected_components(edges.matrix(count), connection="strong")[1]


def _with_step_nodes(edges: Edges, count: int) -> tuple[Edges, Edges]:
    """Lead each edge that has a step to a new node. Give the edges, and those of the new nodes."""
    has_step = edges.steps != 0
    steps, codes = np.unique(edges.steps[has_step], return_inverse=True)
    pairs, nodes = np.unique(codes * count + edges.targets[has_step], return_inverse=True)
    targets = edges.targets.copy()
    targets[has_step] = count + nodes
    own = count + np.arange(len(pairs))
    onward = Edges(own, pairs % count, np.ones(len(pairs)), steps[pairs // count])
    return edges._replace(targets=targets), onward


def arrivals(graph: Graph, edges: Edges, tail: float, *, with_tallies: bool) -> Arrivals:
    """Work out where the trial's chance ends up, but for `tail`. Raises `TallyUnfit`."""
    count = len(graph.states)
    labels = components(edges, count)
    has_exit = np.zeros(count, bool)
    has_exit[labels[edges.sources[labels[edges.sources] != labels[edges.targets]]]] = True
    edges, steps = edges.only(has_exit[labels[edges.sources]]), np.zeros(count, np.int64)
    if with_tallies and edges.steps.any():
        edges, onward = _with_step_nodes(edges, count)
        steps = np.r_[steps, onward.steps]
        labels = components(edges, len(steps))
        edges = Edges(*map(np.concatenate, zip(edges, onward, strict=True)))
    # Within a cycle, the states that were found last go first, which keeps the rows short.
    order = np.argsort(labels, kind="stable")[::-1]
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.arange(len(order))
    ordered = edges._replace(sources=numbers[edges.sources], targets=numbers[edges.targets])
    matrix, steps = ordered.matrix(len(order)), steps[order]
    rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
    rows = flows.without_cycles(*rows, steps, _LEAST_WORK + _WORK_FOR_AN_EDGE * matrix.nnz)
    is_end = np.zeros(len(order), np.uint8)
    is_end[numbers[:count]] = graph.states[:, stepping.SORT] == pauses.END
    guards = sum(1 << graph.tally_bits * (n + 1) - 1 for n in range(graph.pauses.tallies))
    nodes, tallies, chances, masses, left, has_overflowed = flows.flow(
        *rows, steps, is_end, numbers[0], tail, guards, graph.most_states, graph.stop
    )
    if graph.stop[0]:
        raise Abandoned
    if has_overflowed:
        raise TallyUnfit
    return Arrivals(order[nodes], tallies, chances, masses[numbers[:count]], left)
