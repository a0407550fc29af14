"""Two-level Infomap (Rosvall and Bergstrom, 2008) on an undirected graph.

A random walk is encoded with one codebook for each module, and one for the steps
between modules. Infomap looks for the modules that give the shortest code, whose length
is the map equation. The search is that of the Louvain method: move single nodes, then
contract each module to a node, and repeat.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy

from sktextsem._core.jit import kernel, readonly, subroutine
from sktextsem._core.matrices import csr_arrays

# A single search finds themes that are as good, but less stable: between a corpus and
# nine tenths of it, their adjusted Rand index is 0.86 instead of 0.89.
_N_TRIALS = 3


class Flow(NamedTuple):
    """The stationary flow of a random walk.

    Attributes
    ----------
    edges : the symmetric flow between different nodes. Its diagonal is empty.
    nodes : the share of its time that the walk spends at each node.
    """

    edges: sp.csr_matrix
    nodes: np.ndarray

    def exits(self) -> np.ndarray:
        """Compute the flow that leaves each node."""
        return self.edges @ np.ones(len(self.nodes))


def stationary_flow(adjacency: sp.csr_matrix, markov_time: float = 1.0) -> Flow:
    """Compute the flow on a symmetric graph.

    The Markov time is the number of steps that the walk takes for each one that is
    encoded. A longer time gives larger modules (Kheirkhahzadeh, Lancichinetti and
    Rosvall, 2016).
    """
    total = adjacency.data.sum(dtype=float) or 1.0
    edges = sp.csr_matrix(adjacency, dtype=float) / total
    with_loops = Flow(markov_time * edges, edges @ np.ones(edges.shape[1]))
    return contract(with_loops, np.arange(edges.shape[0]))


def contract(flow: Flow, labels: np.ndarray) -> Flow:
    """Merge the nodes of each module into one node."""
    edges, n_modules = flow.edges.tocoo(), labels.max() + 1
    sources, targets = labels[edges.row], labels[edges.col]
    between = sources != targets
    cells = edges.data[between], (sources[between], targets[between])
    edges = sp.csr_matrix(cells, shape=(n_modules, n_modules))
    return Flow(edges, np.bincount(labels, flow.nodes))


def infomap(flow: Flow, components: np.ndarray | None = None) -> np.ndarray:
    """Find each node's module, numbered from 0. The result is the same on every run.

    After a few independent searches, the nodes that all of them put together are
    contracted and searched again. That finds a shorter code than any one search.
    `components` labels parts of the graph that no edge connects, if there are any.
    """
    rng, nodes = np.random.default_rng(0), np.arange(len(flow.nodes))
    trials = [_search(flow, nodes, rng) for _ in range(_N_TRIALS)]
    consensus = np.unique(trials, axis=1, return_inverse=True)[1].ravel()
    coarse = contract(flow, consensus)
    for _ in range(_N_TRIALS):
        modules = _search(coarse, np.arange(len(coarse.nodes)), rng)
        trials.append(_search(flow, modules[consensus], rng))
    # In a graph without structure, one module is best, but no single move leads to it.
    trials.append(np.zeros_like(nodes) if components is None else components)
    return min(trials, key=lambda labels: code_length(flow, labels))


def search_once(flow: Flow) -> np.ndarray:
    """Run one of the nine searches of `infomap`, for a graph too large for them all."""
    return _search(flow, np.arange(len(flow.nodes)), np.random.default_rng(0))


def code_length(flow: Flow, labels: np.ndarray) -> float:
    """Evaluate the map equation: the bits needed for one step of the walk."""

    def plogp(p: np.ndarray) -> float:
        return float(xlogy(p, p).sum() / np.log(2))

    modules = contract(flow, labels)
    exits = modules.exits()
    return (
        plogp(exits.sum())
        - 2 * plogp(exits)
        + plogp(exits + modules.nodes)
        - plogp(flow.nodes)
    )


def _search(flow: Flow, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Starting from `labels`, move nodes, then whole modules, then nodes again."""
    labels = _move_until_stable(flow, labels, rng)
    coarse = contract(flow, labels)
    if len(coarse.nodes) == len(flow.nodes):
        return labels
    modules = _search(coarse, np.arange(len(coarse.nodes)), rng)
    return _move_until_stable(flow, modules[labels], rng)


def _move_until_stable(
    flow: Flow, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    modules, labels = contract(flow, labels), labels.astype(np.int64)
    state = labels, modules.nodes, modules.exits(), np.ones(len(labels), bool)
    graph = *csr_arrays(flow.edges), readonly(flow.nodes)
    scratch = np.zeros(len(labels)), np.empty_like(labels)
    while _move_nodes(*graph, rng.permutation(len(labels)), *state, *scratch):
        pass
    return np.unique(labels, return_inverse=True)[1]


@subroutine
def _plogp(p: float) -> float:
    return p * np.log2(p) if p > 0 else 0.0


@subroutine
def _module_bits(exit_flow: float, flow: float) -> float:
    """Compute the terms of the map equation that depend on one module."""
    return _plogp(exit_flow + flow) - 2 * _plogp(exit_flow)


@kernel
def _move_nodes(
    indptr: np.ndarray,
    indices: np.ndarray,
    edge_flow: np.ndarray,
    node_flow: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    module_flow: np.ndarray,
    module_exit: np.ndarray,
    is_active: np.ndarray,
    flow_to: np.ndarray,
    candidates: np.ndarray,
) -> int:
    """Move each active node to the neighbouring module that shortens the code most.

    Reads a `Flow`, with its edges as CSR arrays, and visits the nodes in `order`.
    Updates `labels`, keeps `module_flow` and `module_exit` consistent with them, and
    activates the neighbours of each node that moves. Returns the number of moves.
    `candidates` and `flow_to` are scratch space, for the modules next to a node and its
    flow to each. `flow_to` is all zeros before and after.
    """
    total_exit, n_moves = 0.0, 0
    for exit_flow in module_exit:
        total_exit += exit_flow
    for node in order:
        if not is_active[node]:
            continue
        is_active[node] = False
        n_candidates, node_exit = 0, 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            module = labels[indices[edge]]
            if flow_to[module] == 0 and edge_flow[edge] > 0:
                candidates[n_candidates] = module
                n_candidates += 1
            flow_to[module] += edge_flow[edge]
            node_exit += edge_flow[edge]

        # A "change" is that of a module's exit flow when the node leaves or joins it.
        old, flow = labels[node], node_flow[node]
        old_change = 2 * flow_to[old] - node_exit
        removal_bits = (
            _module_bits(module_exit[old] + old_change, module_flow[old] - flow)
            - _module_bits(module_exit[old], module_flow[old])
            - _plogp(total_exit)
        )
        best, best_bits, best_change = old, -1e-12, 0.0
        for slot in range(n_candidates):
            new = candidates[slot]
            change = node_exit - 2 * flow_to[new]
            flow_to[new] = 0
            if new != old:
                bits = (
                    removal_bits
                    + _plogp(total_exit + old_change + change)
                    + _module_bits(module_exit[new] + change, module_flow[new] + flow)
                    - _module_bits(module_exit[new], module_flow[new])
                )
                if bits < best_bits:
                    best, best_bits, best_change = new, bits, change

        if best != old:
            labels[node] = best
            module_flow[old] -= flow
            module_flow[best] += flow
            module_exit[old] += old_change
            module_exit[best] += best_change
            total_exit += old_change + best_change
            n_moves += 1
            for edge in range(indptr[node], indptr[node + 1]):
                is_active[indices[edge]] = True
    return n_moves
