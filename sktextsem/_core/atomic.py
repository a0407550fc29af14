"""Changes to an estimator that are made whole or not at all."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def atomic(method: Method) -> Method:
    """Give an estimator its attributes back if `method` raises or is interrupted.

    Nothing is copied, so the method must rebind attributes, and never change an
    array, frame, dict or inner estimator of the earlier state in place.
    """

    @wraps(method)
    def whole_or_absent(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before  # one step, which a second Ctrl-C cannot split
            raise

    return cast(Method, whole_or_absent)
