import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import cpu_count, parallel_config

from sktextsem._core.threads import (
    background_threads,
    count_threads,
    row_ranges,
    thread_map,
)


def test_n_jobs_counts_as_in_joblib():
    assert [count_threads(n) for n in (None, 3, -1, -10_000)] == [1, 3, cpu_count(), 1]
    with pytest.raises(ValueError, match="n_jobs"):
        count_threads(0)


def test_tasks_run_together_in_this_process_whatever_the_backend():
    both, seen = threading.Barrier(2, timeout=60), []

    def task(item):
        both.wait()
        seen.append(item)
        return -item

    with parallel_config("loky"), thread_map(2) as run:
        assert run(task, range(4)) == [0, -1, -2, -3]
    assert sorted(seen) == [0, 1, 2, 3]


def test_an_error_reaches_the_caller_and_leaves_no_thread():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError), thread_map(2) as run:
        run(lambda item: 1 / item, range(100))
    assert set(threading.enumerate()) <= before


@given(st.lists(st.integers(0, 20), max_size=20), st.integers(0, 50))
def test_ranges_cover_each_row_once_and_are_about_the_size(lengths, size):
    ranges = row_ranges(np.cumsum([0, *lengths]), size)
    assert [row for pair in ranges for row in range(*pair)] == [*range(len(lengths))]
    for start, stop in ranges:
        assert sum(length + 1 for length in lengths[start : stop - 1]) <= size


@pytest.mark.parametrize("n_jobs", [None, 2, 3])
def test_deferred_calls_return_their_results_and_raise_their_errors(n_jobs):
    with background_threads(n_jobs) as defer:
        half, error = defer(divmod, 7, 2), defer(divmod, 7, 0)
        assert half() == (3, 1)
        with pytest.raises(ZeroDivisionError):
            error()
