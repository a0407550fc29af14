"""Threads that go through many short rounds of work in step."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from threading import Barrier, BrokenBarrierError
from typing import TypeVar

from sktextsem._core.threads import thread_map

Item = TypeVar("Item")


def run_rounds(
    rounds: Callable[[], Iterable[Sequence[Item]]],
    task: Callable[[Item], None],
    end_round: Callable[[], None],
    n_threads: int,
) -> None:
    """Call `task` on each item of each round, and `end_round` once after each round.

    A round lasts a few milliseconds, so the threads meet at a barrier: handing each
    round out from the main thread would wake two threads in turn. The same place in
    every round goes to the same thread, whose cache so stays of use.
    """
    barrier = Barrier(n_threads, end_round)
    meet = barrier.wait if n_threads > 1 else end_round

    def work(thread: int) -> None:
        try:
            with suppress(BrokenBarrierError):
                for items in rounds():
                    for item in items[thread::n_threads]:
                        task(item)
                    meet()
        finally:  # so that no thread waits for one that failed
            barrier.abort()

    with thread_map(n_threads) as run:
        try:
            run(work, range(n_threads))
        finally:  # so that Ctrl-C ends the threads
            barrier.abort()
