"""Validation of arguments, with the same messages throughout the package."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

Seed: TypeAlias = int | np.random.RandomState | None


class ParameterError(ValueError, TypeError):
    """An invalid argument. Like scikit-learn's, it is a ValueError and a TypeError."""


def _is_one_of(value: Any, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def _invalid(name: str, value: Any, wanted: list[str]) -> ParameterError:
    *others, last = wanted
    choices = f"{', '.join(others)} or {last}" if others else last
    return ParameterError(f"{name} must be {choices}; got {value!r:.80}.")


def check_integer(
    name: str, value: Any, low: int = 1, *, also: Collection[str | None] = ()
) -> None:
    """Require an integer of at least `low`, or one of the values in `also`."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not (_is_one_of(value, also) or (is_integer and value >= low)):
        wanted = [f"an integer of at least {low}", *map(repr, also)]
        raise _invalid(name, value, wanted)


def check_number(
    name: str,
    value: Any,
    *,
    positive: bool = False,
    high: float = math.inf,
    also: Collection[str | None] = (),
) -> None:
    """Require a finite number from 0 (excluded if `positive`) to `high`."""
    if _is_one_of(value, also):
        return
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and 0 <= number <= high and (number or not positive):
            return
    wanted = "a positive number" if positive else "a non-negative number"
    if high < math.inf:
        wanted += f" of at most {high:g}"
    raise _invalid(name, value, [wanted, *map(repr, also)])


def check_option(name: str, value: Any, options: Collection[str | None]) -> None:
    """Require a value that is in `options`."""
    if not _is_one_of(value, options):
        raise _invalid(name, value, list(map(repr, options)))


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise _invalid(name, value, ["True", "False"])


def check_confidence(confidence: float) -> float:
    """Validate a confidence level, and return the probability of each tail."""
    check_number("confidence", confidence, positive=True, high=1)
    if confidence == 1:
        raise ParameterError("confidence must be below 1; got 1.")
    return (1 - confidence) / 2


def draw_seed(random_state: Seed) -> int:
    """Draw one seed from a scikit-learn style `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))
