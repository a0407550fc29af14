import sys

import pytest

from sktextsem._core import limits
from sktextsem._core.limits import check_fits, check_limit

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="a limit of Linux")


def test_a_limit_is_inclusive_and_its_refusal_gives_both_sizes():
    check_limit(1000, 1000, "rows", "The job", "Sample.")
    message = "The job takes at most 1,000 rows; got 1,001. Sample."
    for kind in (MemoryError, ValueError):
        with pytest.raises(kind, match=message):
            check_limit(1001, 1000, "rows", "The job", "Sample.")


@linux_only
def test_memory_is_limited_by_the_computer_and_by_a_container(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    (tmp_path / "memory.max").write_text("max\n")
    check_fits(3e8, "The job", "Sample.")
    with pytest.raises(MemoryError, match=r"about 1,000,000\.0 GB"):
        check_fits(1e15, "The job", "Sample.")
    (tmp_path / "memory.max").write_text("200000000\n")
    with pytest.raises(MemoryError, match=r"about 0\.3 GB.*can have 0\.2 GB"):
        check_fits(3e8, "The job", "Sample.")
