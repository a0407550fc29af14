"""Base classes of the text encoders.

`DocumentEncoder` validates the input, and warns about text that the model does not
cover. `NetworkEncoder` adds a pretrained network and the feature cache.
"""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from sktextsem._core.base import Estimator, keeps_index
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_not_empty, is_blank, iter_documents
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.parameters import ParameterError
from sktextsem._core.partitions import is_partitioned, maps_partitions
from sktextsem._core.progress import Bar, progress
from sktextsem._core.sampling import ReservoirSample
from sktextsem._core.warnings import warn
from sktextsem.encoders._cache import FeatureCache, resolve_cache_folder
from sktextsem.encoders._encoding import BLOCK_TEXTS, Network, encode
from sktextsem.encoders._preprocessing import normalize_typography
from sktextsem.encoders._threads import count_network_threads
from sktextsem.text import detect_languages, join_languages

Self = TypeVar("Self", bound="NetworkEncoder")

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The coverage check reads this many texts, and this many characters of each.
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 400, 500
# It warns from this share of unknown tokens, or of texts that are mostly unknown.
_UNKNOWN_TOKEN_SHARE, _UNKNOWN_TEXT_SHARE = 0.05, 0.01
# From about this many texts, DistilledEncoder is faster, even counting its fit.
_DISTILLATION_BREAK_EVEN = 40_000


class VocabularyInfo(NamedTuple):
    """Which text an encoder covers. The defaults mean that nothing is known."""

    tokens: Callable[[], list[str]] = list
    """List the tokens as text, roughly from common to rare."""
    unknown_shares: Callable[[Sequence[str]], ArrayLike] | None = None
    """Compute the share of each text that is out of vocabulary."""
    is_english: bool = False
    """Whether the model knows only English."""
    remedy: str = "Use a model that knows them"
    """The advice at the end of a warning about texts that are not covered."""


class DocumentEncoder(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC
):
    """A transformer from documents to dense features. Subclasses define `_encode`."""

    _max_characters: ClassVar[int] = 1_000_000

    n_jobs: int | None
    verbose: bool
    n_features_out_: int

    def transform(self, X: Any) -> np.ndarray:
        """Encode documents, a block at a time.

        There is one warning if a substantial share of them is in a script or a language
        that the model does not know.

        Parameters
        ----------
        X : iterable of str
            Documents. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        ndarray of shape (n_documents, n_features_out_), float32
            Features.
        """
        check_is_fitted(self, "n_features_out_")
        # Validate all documents before any work, unless X can be read only once.
        n_documents = 0 if isinstance(X, Iterator) else self._count_documents(X)
        check_fits(
            4 * n_documents * self.n_features_out_,
            f"Encoding {n_documents:,} documents",
            "Encode them in parts, or as a Dask bag.",
        )
        documents = self._report_time_left(self._iter_documents(X), n_documents)
        with progress("Encoding", n_documents or None, self.verbose, "text") as bar:
            return self._preprocess_and_encode(documents, n_documents, bar)

    def _preprocess_and_encode(
        self, documents: Iterator[str], n_expected: int, bar: Bar
    ) -> np.ndarray:
        """Encode validated documents, then check the coverage of a sample of them."""
        sample = ReservoirSample(_SAMPLE_TEXTS, lambda text: text[:_SAMPLE_CHARACTERS])
        texts = sample.read(map(self._preprocess, documents))
        features = self._encode(texts, n_expected, bar)
        _check_coverage(sample.texts, self._vocabulary_info())
        return features

    @abstractmethod
    def _encode(
        self, documents: Iterator[str], n_expected: int, bar: Bar
    ) -> np.ndarray:
        """Compute a row for each document. `n_expected` is 0 if it is not known."""

    def _preprocess(self, document: str) -> str:
        """Return the form of a document that is passed to `_encode`."""
        return "" if is_blank(document) else document

    def _vocabulary_info(self) -> VocabularyInfo:
        """Describe which text the fitted encoder covers."""
        return VocabularyInfo()

    def _file_parameters(self) -> tuple[str, ...]:
        """Name the parameters that hold the paths of the fitted model's files."""
        return ()

    def _report_time_left(
        self, documents: Iterator[str], n_expected: int
    ) -> Iterator[str]:
        """Pass the documents through. A slow encoder also prints a time estimate."""
        return documents

    def _iter_documents(self, X: Any) -> Iterator[str]:
        """Yield the documents, and raise at one that is invalid or too long."""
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
        check_not_empty(position + 1)

    def _count_documents(self, X: Any) -> int:
        """Validate all documents, and return their number."""
        return sum(1 for _ in self._iter_documents(X))

    def _count_threads(self) -> int:
        return count_network_threads(self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return self.n_features_out_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_out_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


@maps_partitions
@keeps_index
class NetworkEncoder(DocumentEncoder):
    """An encoder that runs a pretrained network, and never trains it."""

    memory: Any
    # Set by `fit`. A stored encoder keeps the value that it was fitted with.
    _normalizes_typography: bool

    @abstractmethod
    def _resolve_model(self) -> None:
        """Validate the parameters, and store which exact model they refer to."""

    @abstractmethod
    def _network(self) -> Network:
        """Return that model's network. Each process loads it only once."""

    @abstractmethod
    def _cache_settings(self) -> dict[str, Any]:
        """Return all that the features depend on, except the pooling.

        Their hash is the name of the cache file.
        """

    @abstractmethod
    def _pooling(self) -> str:
        """Return one of the network's poolings, or several joined by ``+``."""

    def _describe_incomplete(self) -> str:
        """Finish the warning "3 of 10 documents ..." about incomplete texts."""
        return "were only partly read."

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Load the model and record which one it is. Nothing is learned from X.

        Parameters
        ----------
        X : iterable of str
            Documents. They are only checked.
        y : array-like, default=None
            Not used, but a pandas index that differs from the documents' is refused.

        Returns
        -------
        self
            The fitted encoder.
        """
        # In a Pipeline this is the last step that sees the documents' index.
        check_same_index(X=X, y=y)
        if not is_partitioned(X):
            self._count_documents(X)
        self._load()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Load the model and encode documents, which may come from a generator.

        Parameters
        ----------
        X : iterable of str
            Documents.
        y : array-like, default=None
            Not used, but a pandas index that differs from the documents' is refused.

        Returns
        -------
        ndarray of shape (n_documents, n_features_out_), float32
            Features.
        """
        if isinstance(X, Iterator):
            self._load()
        else:
            self.fit(X, y)
        return self.transform(X)

    def _load(self) -> None:
        # These two calls validate their argument before any download.
        count_network_threads(self.n_jobs)
        resolve_cache_folder(self.memory)
        self._normalizes_typography = True
        self._resolve_model()
        self.n_features_out_ = self._network().count_features(self._pooling())

    def _preprocess(self, document: str) -> str:
        # This runs before the cache lookup, so encoders with and without
        # normalisation can share a cache file.
        if not self._normalizes_typography:
            return document
        return normalize_typography(super()._preprocess(document))

    def _encode(
        self, documents: Iterator[str], n_expected: int, bar: Bar
    ) -> np.ndarray:
        network, folder = self._network(), resolve_cache_folder(self.memory)
        cache = None
        if folder is not None:
            shape = len(network.poolings), network.width
            cache = FeatureCache(
                folder, self._cache_settings(), shape, network.needs_variant_key
            )
        features, n_incomplete = encode(
            documents,
            n_expected,
            network,
            self._pooling(),
            cache,
            self._count_threads(),
            bar,
        )
        if n_incomplete:
            warn(
                f"{n_incomplete:,} of {len(features):,} documents "
                f"{self._describe_incomplete()}"
            )
        return features

    def _report_time_left(
        self, documents: Iterator[str], n_expected: int
    ) -> Iterator[str]:
        if self.verbose and n_expected >= _DISTILLATION_BREAK_EVEN:
            start = time.perf_counter()
            # The generator resumes only after this first block has been encoded.
            yield from islice(documents, BLOCK_TEXTS)
            rate = BLOCK_TEXTS / (time.perf_counter() - start)
            n_left = n_expected - BLOCK_TEXTS
            tqdm.write(
                f"At {rate:,.0f} texts a second, the other {n_left:,} will take about "
                f"{n_left / rate / 60:,.1f} minutes. DistilledEncoder runs the network "
                "on a sample only, and is over 100 times as fast on the rest.",
                file=sys.stderr,
            )
        yield from documents


def check_lengths(encoder: object, documents: Iterable[str]) -> None:
    """Raise, with its position, if a document is too long for one of our encoders."""
    if isinstance(encoder, DocumentEncoder):
        encoder._count_documents(documents)


def check_layer(layer: Any, n_layers: int) -> None:
    """Check a layer index. A negative one counts from the end."""
    is_integer = isinstance(layer, int | np.integer) and not isinstance(layer, bool)
    if not (is_integer and -n_layers <= layer < n_layers):
        raise ParameterError(
            f"layer must be an integer from {-n_layers} to {n_layers - 1} for this "
            f"model; got {layer!r}."
        )


def _check_coverage(texts: Sequence[str], vocabulary: VocabularyInfo) -> None:
    """Warn if many tokens are unknown, or an English model gets another language."""
    texts = [text for text in texts if text]
    if not texts:
        return
    remedy = vocabulary.remedy
    if vocabulary.is_english:
        remedy += f", such as PretrainedEncoder({MULTILINGUAL_MODEL!r})"
    if vocabulary.unknown_shares:
        shares = np.asarray(vocabulary.unknown_shares(texts))
        token_share, text_share = shares.mean(), np.mean(shares > 0.5)
        if token_share >= _UNKNOWN_TOKEN_SHARE or text_share >= _UNKNOWN_TEXT_SHARE:
            warn(
                f"On average {token_share:.0%} of a text's tokens are unknown to the "
                f"model, and {text_share:.0%} of the texts are mostly unknown, so "
                f"unrelated texts get similar features. {remedy}."
            )
            return
    if not vocabulary.is_english:
        return
    if others := [name for name in detect_languages(texts) if name != "english"]:
        warn(
            f"Some or all of the texts are in {join_languages(others)}, and the model "
            "knows only English, so it groups them by language and not by subject. "
            f"{remedy}."
        )
