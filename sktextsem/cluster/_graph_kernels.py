"""Kernels of the graph of nearest neighbours, and of its communities."""

import numpy as np

from sktextsem._core.jit import kernel


@kernel
def project(rows: np.ndarray, directions: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with ``rows @ directions``.

    A row's result does not depend on its place, to the last bit. BLAS's does.
    """
    for row in range(rows.shape[0]):
        for axis in range(directions.shape[1]):
            total = 0.0
            for column in range(rows.shape[1]):
                total += rows[row, column] * directions[column, axis]
            out[row, axis] = total


@kernel
def add_products(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    holders: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` the product of two CSR matrices, texts by words and back."""
    for row in range(out.shape[0]):
        for cell in range(indptr[row], indptr[row + 1]):
            word, weight = indices[cell], data[cell]
            for entry in range(starts[word], starts[word + 1]):
                out[row, holders[entry]] += weight * values[entry]


@kernel
def keep_highest(scores: np.ndarray, places: np.ndarray, highest: np.ndarray) -> None:
    """Fill each row of `highest` with that row's top scores, and `places` with theirs.

    They are in falling order, and of equal scores the first wins.
    """
    last = highest.shape[1] - 1
    for row in range(scores.shape[0]):
        best, where, line = highest[row], places[row], scores[row]
        best[:] = -np.inf
        bar = best[last]
        for column in range(len(line)):
            score = line[column]
            if score > bar:
                slot = last
                while slot > 0 and best[slot - 1] < score:
                    best[slot], where[slot] = best[slot - 1], where[slot - 1]
                    slot -= 1
                best[slot], where[slot] = score, column
                bar = best[last]


@kernel
def _plogp(p: float) -> float:
    return p * np.log2(p) if p > 0 else 0.0


@kernel
def _module_bits(leaving: float, flow: float) -> float:
    return _plogp(leaving + flow) - 2 * _plogp(leaving)


@kernel
def move_nodes(
    indptr: np.ndarray,
    indices: np.ndarray,
    links: np.ndarray,
    flow: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    module_flow: np.ndarray,
    module_exit: np.ndarray,
    is_waiting: np.ndarray,
) -> int:
    """Move each waiting node to the neighbouring module that shortens the code most.

    `links` is a symmetric CSR matrix of the flow between nodes, without a diagonal,
    and `flow` how often each node is visited. Keeps `module_flow` and `module_exit`
    true to `labels`, marks the neighbours of a node that moves as waiting, and gives
    the number of moves.
    """
    into, touched = np.zeros(len(flow)), np.empty(len(flow), np.int64)
    total_exit, n_moves = module_exit.sum(), 0
    for node in order:
        if not is_waiting[node]:
            continue
        is_waiting[node] = False
        n_touched, leaving = 0, 0.0
        for cell in range(indptr[node], indptr[node + 1]):
            module = labels[indices[cell]]
            if into[module] == 0 and links[cell] > 0:
                touched[n_touched] = module
                n_touched += 1
            into[module] += links[cell]
            leaving += links[cell]

        old = labels[node]
        old_change = 2 * into[old] - leaving
        bits_without = (
            _module_bits(module_exit[old] + old_change, module_flow[old] - flow[node])
            - _module_bits(module_exit[old], module_flow[old])
            - _plogp(total_exit)
        )
        best, best_bits, best_change = old, -1e-12, 0.0
        for slot in range(n_touched):
            new = touched[slot]
            change = leaving - 2 * into[new]
            into[new] = 0
            if new != old:
                bits = (
                    bits_without
                    + _plogp(total_exit + old_change + change)
                    + _module_bits(
                        module_exit[new] + change, module_flow[new] + flow[node]
                    )
                    - _module_bits(module_exit[new], module_flow[new])
                )
                if bits < best_bits:
                    best, best_bits, best_change = new, bits, change

        if best != old:
            labels[node] = best
            module_flow[old] -= flow[node]
            module_flow[best] += flow[node]
            module_exit[old] += old_change
            module_exit[best] += best_change
            total_exit += old_change + best_change
            n_moves += 1
            for cell in range(indptr[node], indptr[node + 1]):
                is_waiting[indices[cell]] = True
    return n_moves
