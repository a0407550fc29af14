"""Threads for kernels that release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from joblib import cpu_count

from sktextsem._core.parameters import ParameterError

Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]
Defer = Callable[..., Callable[[], Any]]


def count_threads(n_jobs: Any) -> int:
    """Resolve `n_jobs`: None is one thread, -1 is one for each core."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ParameterError(
            f"n_jobs must be a non-zero integer or None; got {n_jobs!r}."
        )
    n_jobs = int(n_jobs)
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Map]:
    """Yield a function ``run(function, items)``, which returns the results in order.

    It uses plain threads whatever joblib backend is active, so tasks may write to
    shared arrays. joblib's threading backend is not used because it polls for results
    every 10 ms, which is longer than many tasks take. The threads end with the ``with``
    block, so none is alive at a later fork. Ctrl-C waits for the running tasks, so keep
    each task well under a second.
    """
    n_threads = count_threads(n_jobs)
    if n_threads == 1:
        yield lambda function, items: [function(item) for item in items]
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield lambda function, items: list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def background_threads(n_jobs: int | None) -> Iterator[Defer]:
    """Yield ``defer(function, *arguments)``, which returns a getter of the result.

    The calling thread counts as one of `n_jobs`, and the others start the calls in
    order. If there are none, the getter makes the call, so use each getter once.
    """
    n_threads = count_threads(n_jobs) - 1
    if not n_threads:
        yield partial
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield lambda *call: pool.submit(*call).result
    finally:
        pool.shutdown(cancel_futures=True)


def row_ranges(indptr: np.ndarray, size: float) -> list[tuple[int, int]]:
    """Split CSR rows into (start, stop) ranges with similar amounts of work.

    In each range, the number of rows plus the number of non-zeros is about `size`.
    """
    work = indptr + np.arange(len(indptr))
    cuts = np.searchsorted(work, np.arange(0, work[-1], max(int(size), 1)))
    bounds = np.unique(np.append(cuts, len(indptr) - 1)).tolist()
    return list(pairwise(bounds))
