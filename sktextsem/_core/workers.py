"""Dask tasks that are pinned to workers, for a fit that keeps state on them.

`blocks.DaskBlocks` is for fits whose tasks Dask can recompute from the input. A
sampler's state depends on every earlier sweep and cannot be recomputed, so here each
row block is assigned to one worker, and losing a worker is an error.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from sktextsem._core.extras import require
from sktextsem._core.partitions import list_partitions, map_blocks

_POLL_SECONDS, _FETCH_SECONDS = 0.5, 10.0


def current_client() -> Any:
    """Return the `distributed.Client` in use, or None."""
    try:
        return require("distributed", "dask", "Fitting a Dask array").get_client()
    except ValueError:
        return None


class Workers:
    """Run tasks on a client's workers.

    ``assignments[i]`` is the address of the worker that owns block i.
    """

    def __init__(self, client: Any) -> None:
        self.client = client
        self.assignments: list[str] = []

    def read(self, X: Any, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Start ``task(block, *arguments)`` on each of X's row blocks."""
        # Run a trivial task first, because an adaptive cluster starts workers on
        # demand.
        self.client.submit(int, pure=False).result()
        return self.client.compute(map_blocks(list_partitions(X), task, *arguments))

    def place(self, blocks: Sequence[Any], sizes: Sequence[int]) -> None:
        """Assign the blocks to workers, balancing the load per thread.

        A block stays on a worker that already holds it, unless that would overload the
        worker.
        """
        threads, holders = self.client.nthreads(), self.client.who_has(blocks)
        if not threads:
            raise _state_lost_error("No worker is left")
        loads = dict.fromkeys(threads, 0.0)
        share = sum(sizes) / sum(threads.values())
        assignments = [""] * len(sizes)
        for i in sorted(range(len(sizes)), key=lambda i: -sizes[i]):
            has_capacity = [
                worker
                for worker in holders[blocks[i].key]
                if worker in loads
                and loads[worker] + sizes[i] / threads[worker] / 2 < share
            ]
            assignments[i] = min(has_capacity or loads, key=loads.__getitem__)
            loads[assignments[i]] += sizes[i] / threads[assignments[i]]
        self.assignments = assignments

    def send(self, value: Any) -> Any:
        """Scatter a large value once, so that many tasks can use it."""
        return self.client.scatter(value, hash=False)

    def submit(
        self, task: Callable[..., Any], *arguments: Any, worker: str | None = None
    ) -> Any:
        """Start one task, on `worker` if it is given."""
        try:
            return self.client.submit(task, *arguments, workers=worker, pure=False)
        except CancelledError as error:
            raise _state_lost_error("The cluster lost a block") from error

    def on_each_worker(
        self, task: Callable[..., Any], blocks: Sequence[Any]
    ) -> list[Any]:
        """Start one task on each worker, with that worker's blocks as arguments."""
        groups = defaultdict(list)
        for block, worker in zip(blocks, self.assignments):
            groups[worker].append(block)
        return [
            self.submit(task, *group, worker=worker) for worker, group in groups.items()
        ]

    def result(self, future: Any) -> Any:
        """Wait for a task's result. Raise RuntimeError if a worker is lost."""
        import distributed

        next_timeout = _FETCH_SECONDS
        while True:
            try:
                if not future.done():
                    distributed.wait(future, timeout=_POLL_SECONDS)
                # A worker can also die after finishing but before sending the result. A
                # large result may just be slow, so the timeout doubles each time.
                timeout, next_timeout = next_timeout, 2 * next_timeout
                return future.result(timeout)
            except distributed.TimeoutError:
                workers = self.client.nthreads()
                if gone := set(self.assignments) - set(workers):
                    raise _state_lost_error(f"The worker {min(gone)} is gone") from None
                if not workers:
                    raise _state_lost_error("No worker is left") from None
            except (distributed.KilledWorker, CancelledError) as error:
                raise _state_lost_error("The cluster lost a block") from error

    def release(self, futures: Iterable[Any]) -> None:
        """Release the futures, including tasks that are waiting for a lost worker."""
        for future in filter(None, futures):
            future.release()


def _state_lost_error(what: str) -> RuntimeError:
    return RuntimeError(
        f"{what}, so the state of this fit is lost. Check the workers' logs; running "
        "out of memory is a common cause. Call fit again: with checkpoint set, it "
        "resumes from the last save."
    )
