"""The base class of every estimator."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from types import UnionType
from typing import Any, ClassVar, SupportsIndex, TypeVar, cast, get_args, get_type_hints

import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator

import sktextsem

Method = TypeVar("Method", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_FORMAT_KEY = "_sktextsem_format"
_FITTING_METHODS = ("fit", "partial_fit", "fit_transform", "fit_predict")


def atomic(method: Method) -> Method:
    """Restore an estimator's attributes if `method` raises or is interrupted.

    Only the attribute dict is copied. So the method must rebind attributes, and never
    change an array, frame, dict or inner estimator of the earlier state in place.
    """

    @wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            # A single assignment, so that a second Ctrl-C cannot leave a mixed state.
            self.__dict__ = before
            raise

    return cast(Method, wrapper)


def keeps_index(transformer: Class) -> Class:
    """Decorate a transformer so that its pandas output keeps the index of a Series.

    Before 1.7.1, scikit-learn takes the index from a DataFrame only.
    """

    def with_index(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            result = method(self, X, *args, **kwargs)
            if isinstance(X, pd.Series) and isinstance(result, pd.DataFrame):
                result.index = X.index
            return result

        return call

    for name in ("transform", "fit_transform"):
        setattr(transformer, name, with_index(getattr(transformer, name)))
    return transformer


def outputs_frames(transformer: BaseEstimator) -> bool:
    """Check whether ``set_output`` or the global configuration asks for data frames.

    scikit-learn refuses to put a sparse result in one, and has no public getter for
    this.
    """
    own = getattr(transformer, "_sklearn_output_config", {})
    return own.get("transform", get_config()["transform_output"]) != "default"


class Estimator(BaseEstimator):
    """A scikit-learn estimator with atomic fits and a versioned pickle.

    Every fitting method is wrapped in `atomic`, so it must rebind attributes and never
    change earlier fitted state in place. Apply `atomic` yourself to any other method
    that changes the model, and to a fitting method under ``available_if``.

    A pickle names no private module, so that modules can move between releases. Fitted
    attributes are therefore arrays, builtins, frames and other estimators. The one
    exception is ``_state``, which may be a dataclass of the type `_state_class`. It is
    pickled as a dict, and so is each field whose annotation is a dataclass, or a
    dataclass or None.
    """

    _state_class: ClassVar[type]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in _FITTING_METHODS:
            owner = next((base for base in cls.__mro__ if name in vars(base)), None)
            # Also wrap methods inherited from a mixin: its fit_transform can be
            # interrupted after the fit has finished.
            if owner and (owner is cls or not issubclass(owner, Estimator)):
                method = vars(owner)[name]
                if inspect.isfunction(method):
                    setattr(cls, name, atomic(method))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = type(self).__name__
        if getattr(sktextsem, name, None) is not type(self):  # a user's subclass
            return super().__reduce_ex__(protocol)
        arguments = (name, sktextsem._PICKLE_FORMAT)
        return sktextsem._unpickle, arguments, self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        # Also store the format in the state, because a user's subclass is unpickled
        # without `_unpickle`.
        state = {**super().__getstate__(), _FORMAT_KEY: sktextsem._PICKLE_FORMAT}
        if "_state" in state and hasattr(self, "_state_class"):
            state["_state"] = _dataclass_to_dict(state["_state"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        pickle_format = state.pop(_FORMAT_KEY, 1)  # format 1 has no such key
        sktextsem._check_format(type(self).__name__, pickle_format)
        if pickle_format < sktextsem._PICKLE_FORMAT:
            from sktextsem._compat import migrate

            migrate(self, state, pickle_format)
        if "_state" in state and hasattr(self, "_state_class"):
            state["_state"] = _dataclass_from_dict(self._state_class, state["_state"])
        super().__setstate__(state)


def _dataclass_to_dict(value: Any) -> Any:
    """Convert nested dataclasses to dicts, without the copies that ``asdict`` makes."""
    if not is_dataclass(value):
        return value
    return {name: _dataclass_to_dict(field) for name, field in vars(value).items()}


def _dataclass_from_dict(cls: Any, value: Any) -> Any:
    if isinstance(cls, UnionType) and value is not None:
        cls = get_args(cls)[0]
    if not (isinstance(cls, type) and is_dataclass(cls)):
        return value
    types = get_type_hints(cls)
    return cls(
        **{
            name: _dataclass_from_dict(types[name], field)
            for name, field in value.items()
        }
    )
