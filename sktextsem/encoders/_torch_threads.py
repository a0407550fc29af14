"""torch on one thread for each caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@contextmanager
def serial(torch: Any) -> Iterator[None]:
    """Keep this thread's torch calls out of OpenMP's pool.

    That pool hangs in a forked child. OpenMP's limit holds for the calling thread
    only, where ``torch.set_num_threads`` would reach the user's other threads.
    """
    torch.get_num_threads()  # a thread's first call would undo the limit
    with _openmp().limit(limits=1):
        yield


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")
