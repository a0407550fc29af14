"""Checks that reject a job that is too large, before its memory is allocated."""

import math
import os
import sys
from pathlib import Path

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class TooLargeError(MemoryError, ValueError):
    """Raised when a job exceeds a documented limit, or cannot fit in memory."""


def check_limit(size: float, limit: float, unit: str, job: str, remedy: str) -> None:
    """Refuse a job of more than `limit` documents, tokens or other `unit`."""
    if size > limit:
        raise TooLargeError(
            f"{job} takes at most {limit:,.0f} {unit}; got {size:,.0f}. {remedy}"
        )


def check_fits(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more memory than this process can have."""
    if n_bytes < 2**26:
        return
    available = _memory_limit()
    if n_bytes > available:
        raise TooLargeError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, and this process "
            f"can have {available / 1e9:,.1f} GB. {remedy}"
        )


def _memory_limit() -> float:
    if sys.platform == "win32":
        # Windows does not overcommit, so the allocation itself fails at once.
        return math.inf
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        limits.append(address_space)
    if _CONTAINER_LIMIT.exists():
        text = _CONTAINER_LIMIT.read_text().strip()
        if text.isdigit():
            limits.append(int(text))
    return min(limits)
