"""The base class of every estimator."""

from typing import Any, SupportsIndex

from sklearn.base import BaseEstimator

import sktextsem
from sktextsem._core.partitions import PartitionsFirst


class Estimator(BaseEstimator, metaclass=PartitionsFirst):
    """A scikit-learn estimator whose pickle names no private module.

    For that to hold, fitted state is made of arrays, builtins, frames and other
    estimators, never of this package's private classes or functions.
    """

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        name = type(self).__name__
        if getattr(sktextsem, name, None) is not type(self):  # a user's subclass
            return super().__reduce_ex__(protocol)
        arguments = (name, sktextsem._PICKLE_FORMAT)
        return sktextsem._unpickle, arguments, self.__getstate__()
