"""Row blocks that stay on a Dask cluster's workers, for a fit that has state there.

`blocks.DaskBlocks` serves a fit whose tasks Dask can redo from the input. A sampler's
state depends on every sweep before it, so here each block has a home, and the loss of
a worker is an error.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from sktextsem._core.extras import require
from sktextsem._core.partitions import map_blocks, partitions_of

_POLL_SECONDS, _FETCH_SECONDS = 0.5, 10.0


def current_client() -> Any:
    """Give the `distributed.Client` in use, or None."""
    try:
        return require("distributed", "dask", "Fitting a Dask array").get_client()
    except ValueError:
        return None


class Workers:
    """Runs tasks on a client's workers, each at the home of its block."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.homes: list[str] = []

    def read(self, X: Any, task: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Start ``task(block, *arguments)`` on each of X's row blocks."""
        # An adaptive cluster starts its workers on demand.
        self.client.submit(int, pure=False).result()
        return self.client.compute(map_blocks(partitions_of(X), task, *arguments))

    def place(self, blocks: Sequence[Any], sizes: Sequence[int]) -> None:
        """Give homes that even out the threads' loads, and if possible move nothing."""
        threads, holders = self.client.nthreads(), self.client.who_has(blocks)
        if not threads:
            raise _lost("No worker is left")
        loads = dict.fromkeys(threads, 0.0)
        share = sum(sizes) / sum(threads.values())
        homes = [""] * len(sizes)
        for i in sorted(range(len(sizes)), key=lambda i: -sizes[i]):
            roomy = [
                worker
                for worker in holders[blocks[i].key]
                if worker in loads
                and loads[worker] + sizes[i] / threads[worker] / 2 < share
            ]
            homes[i] = min(roomy or loads, key=loads.__getitem__)
            loads[homes[i]] += sizes[i] / threads[homes[i]]
        self.homes = homes

    def send(self, value: Any) -> Any:
        """Put a large value on the cluster once, for many tasks to take."""
        return self.client.scatter(value, hash=False)

    def submit(
        self, task: Callable[..., Any], *arguments: Any, home: str | None = None
    ) -> Any:
        """Start one task, anywhere or at `home`."""
        try:
            return self.client.submit(task, *arguments, workers=home, pure=False)
        except CancelledError as error:
            raise _lost("The cluster lost a block") from error

    def on_each_worker(
        self, task: Callable[..., Any], blocks: Sequence[Any]
    ) -> list[Any]:
        """Start ``task(*its blocks)`` on each worker, so that it sends one result."""
        groups = defaultdict(list)
        for block, home in zip(blocks, self.homes):
            groups[home].append(block)
        return [self.submit(task, *group, home=home) for home, group in groups.items()]

    def result(self, future: Any) -> Any:
        """Wait for a task, but not for one whose worker is gone."""
        import distributed

        patience = _FETCH_SECONDS
        while True:
            try:
                if not future.done():
                    distributed.wait(future, timeout=_POLL_SECONDS)
                # A worker can also die between finishing and handing over. A large
                # result may just be slow, so each try gets longer.
                timeout, patience = patience, 2 * patience
                return future.result(timeout)
            except distributed.TimeoutError:
                workers = self.client.nthreads()
                if gone := set(self.homes) - set(workers):
                    raise _lost(f"The worker {min(gone)} is gone") from None
                if not workers:
                    raise _lost("No worker is left") from None
            except (distributed.KilledWorker, CancelledError) as error:
                raise _lost("The cluster lost a block") from error

    def release(self, futures: Iterable[Any]) -> None:
        """Free the workers, also of tasks that wait for one that is gone."""
        for future in filter(None, futures):
            future.release()


def _lost(what: str) -> RuntimeError:
    return RuntimeError(
        f"{what}, and with it the state of this fit. The workers' logs say why; too "
        "little memory is a common cause. Call fit again: with checkpoint set, it "
        "resumes from the last save."
    )
