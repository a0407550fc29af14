"""What the three text encoders share as estimators."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator
from sktextsem._core.documents import check_documents, iter_documents
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.parameters import ParameterError
from sktextsem._core.partitions import is_partitioned, partitionwise
from sktextsem._core.progress import progress
from sktextsem.encoders._cache import FeatureCache, cache_folder
from sktextsem.encoders._encoding import Network, encode
from sktextsem.encoders._threads import network_threads

Self = TypeVar("Self", bound="TextEncoder")


def check_layer(layer: Any, n_layers: int) -> None:
    """Require a layer's index, from either end."""
    is_integer = isinstance(layer, int | np.integer) and not isinstance(layer, bool)
    if not (is_integer and -n_layers <= layer < n_layers):
        raise ParameterError(
            f"layer must be an integer from {-n_layers} to {n_layers - 1} for this "
            f"model; got {layer!r}."
        )


class TextEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC):
    """Documents to features, by a network that is loaded and never trained."""

    _max_characters: ClassVar[int] = 1_000_000

    memory: Any
    n_jobs: int | None
    verbose: bool
    n_features_out_: int

    @abstractmethod
    def _prepare(self) -> None:
        """Check the arguments, and record which model they stand for."""

    @abstractmethod
    def _network(self) -> Network:
        """Give the recorded model, loaded once in each process."""

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """Give all that decides the features but the pooling. It names the cache."""

    @abstractmethod
    def _pooling(self) -> str:
        """Name one of the network's poolings."""

    def _describe_loss(self) -> str:
        """Say what befell the documents that the network read in part only."""
        return "were read in part only."

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Load the model and record which one it is. Nothing is learned from X.

        Parameters
        ----------
        X : iterable of str
            Documents. They are only checked.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted encoder.
        """
        if not is_partitioned(X):
            self._count(X)
        self._load()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Load the model and encode documents, which may come from a generator.

        Parameters
        ----------
        X : iterable of str
            Documents.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_documents, n_features_out_), float32
            Pooled features, not normalised.
        """
        if isinstance(X, Iterator):
            self._load()
        else:
            self.fit(X)
        return self.transform(X)

    @partitionwise
    def transform(self, X: Any) -> np.ndarray:
        """Encode documents, a block at a time.

        Parameters
        ----------
        X : iterable of str
            Documents. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        ndarray of shape (n_documents, n_features_out_), float32
            Pooled features, not normalised.
        """
        check_is_fitted(self, "n_features_out_")
        # A bad document is reported before the work, unless X can be read only once.
        n_documents = 0 if isinstance(X, Iterator) else self._count(X)
        check_fits(
            4 * n_documents * self.n_features_out_,
            f"Encoding {n_documents:,} documents",
            "Encode them in parts, or as a Dask bag.",
        )
        network, folder = self._network(), cache_folder(self.memory)
        cache = None
        if folder is not None:
            cache = FeatureCache(folder, self._settings(), network.width)
        with progress("Encoding", n_documents or None, self.verbose, "text") as bar:
            features, n_incomplete = encode(
                self._documents(X),
                n_documents,
                network,
                self._pooling(),
                cache,
                self._count_threads(),
                bar,
            )
        if n_incomplete:
            warnings.warn(
                f"{n_incomplete:,} of {len(features):,} documents "
                f"{self._describe_loss()}",
                stacklevel=4,
            )
        return features

    def _load(self) -> None:
        if self.__sklearn_is_fitted__():  # a fit that fails must not leave it half so
            del self.n_features_out_
        network_threads(self.n_jobs)
        cache_folder(self.memory)
        self._prepare()
        self.n_features_out_ = self._network().width

    def _documents(self, X: Any) -> Iterator[str]:
        position = -1
        for position, document in enumerate(iter_documents(X)):
            if len(document) > self._max_characters:
                check_limit(
                    len(document),
                    self._max_characters,
                    "characters in one document",
                    type(self).__name__,
                    f"Split the document at position {position} into parts, or keep "
                    "only its beginning.",
                )
            yield document
        if position < 0:
            check_documents([])

    def _count(self, X: Any) -> int:
        return sum(1 for _ in self._documents(X))

    def _count_threads(self) -> int:
        return network_threads(self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return self.n_features_out_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_out_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags
