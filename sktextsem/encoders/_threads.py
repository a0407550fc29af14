"""How many threads a network gets, and how torch is kept to that."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from sktextsem._core.threads import count_threads


def network_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs`, with None as for BLAS: all cores, up to OMP_NUM_THREADS."""
    if n_jobs is not None:
        return count_threads(n_jobs)
    n_cores = count_threads(-1)
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(allowed) or n_cores, n_cores) if allowed.isdigit() else n_cores


@contextmanager
def torch_threads(torch: Any, n_threads: int = 1) -> Iterator[None]:
    """Set the number of threads for this thread's torch calls.

    With one, OpenMP's pool is not used; that pool hangs in a forked child. OpenMP's
    limit holds for the calling thread only, where ``torch.set_num_threads`` would
    reach the user's other threads.
    """
    torch.get_num_threads()  # a thread's first call would undo the limit
    with _openmp().limit(limits=n_threads):
        yield


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
