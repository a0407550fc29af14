"""Issuing this package's warnings, and capturing them.

``warnings.catch_warnings`` is never used. It replaces and restores process-wide state,
so two threads that use it at the same time can leave every later warning hidden. A lock
would not help, because scikit-learn also calls it whenever it checks an array.
"""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Maps each captured message to its warning category.
CapturedWarnings = dict[str, type[Warning]]

_LIBRARIES = {"sktextsem", "sklearn", "joblib", "contextlib"}
_captured: ContextVar[CapturedWarnings | None] = ContextVar("captured", default=None)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points to the user's code, skipping library frames."""
    captured = _captured.get()
    if captured is not None:
        captured[message] = category
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def capture_warnings() -> Iterator[CapturedWarnings]:
    """Collect what this thread passes to `warn`, instead of showing it."""
    captured: CapturedWarnings = {}
    token = _captured.set(captured)
    try:
        yield captured
    finally:
        _captured.reset(token)
