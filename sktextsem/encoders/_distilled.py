"""DistilledEncoder: a fast linear student of a slower encoder."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, filterfalse, pairwise
from typing import Any

import joblib
import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from sktextsem._core.base import keeps_index
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import is_blank, iter_documents
from sktextsem._core.jit import readonly
from sktextsem._core.parameters import ParameterError, Seed, check_integer, draw_seed
from sktextsem._core.partitions import (
    is_partitioned,
    maps_partitions,
    reduce_partitions,
)
from sktextsem._core.privacy import distinct_rows
from sktextsem._core.progress import Bar, progress
from sktextsem._core.sampling import bottom_k_sample
from sktextsem._core.threads import Map, thread_map
from sktextsem._core.warnings import capture_warnings, warn
from sktextsem.encoders._base import (
    DocumentEncoder,
    NetworkEncoder,
    VocabularyInfo,
)
from sktextsem.encoders._encoding import iter_blocks, stack_blocks
from sktextsem.encoders._holder import (
    EncoderHolder,
    check_encoder,
    choose_encoder,
    make_encoder,
)
from sktextsem.encoders._loading import cached_loader
from sktextsem.encoders._sentence_transformers import is_sentence_transformer
from sktextsem.encoders._student import (
    choose_start_boost,
    compute_sqrt_idf,
    fit_student,
    measure_fidelity,
    predict_quantized,
    standardize,
    weight_counts,
)
from sktextsem.encoders._student_tokens import (
    MAX_TOKEN_LENGTH,
    choose_vocabulary,
    count_block,
    count_document_frequencies,
    count_tokens,
)
from sktextsem.encoders._threads import count_network_threads

# Limits on the size of the student.
_MAX_TOKENS = 40_000
_MAX_BYTES = 45_000_000
# Counting words is cheap, so the vocabulary comes from this many times `n_samples`.
_VOCABULARY_SAMPLE_FACTOR = 5
_MAX_HELD_OUT = 1000
# A lower fidelity gives a warning.
_MIN_FIDELITY = 0.6


@maps_partitions
@keeps_index
class DistilledEncoder(DocumentEncoder, EncoderHolder):
    """Encode a large corpus with a linear student of a pretrained network.

    ``fit`` has the teacher encode a sample of the corpus and each token of a
    vocabulary, and learns one vector for each token. ``transform`` only adds those
    vectors up, which is over 100 times as fast as the teacher and needs no network.
    The student mostly ignores word order: it is suited to finding subjects, and not to
    distinguishing "working" from "not working". For a corpus no larger than
    `n_samples`, :class:`~sktextsem.PretrainedEncoder` is faster and better, unless
    many more texts will follow.

    Parameters
    ----------
    teacher : str, path, SentenceTransformer, transformer or None, default=None
        A model for :class:`~sktextsem.PretrainedEncoder`, or any transformer from
        documents to dense features, which is cloned and fitted to the sample. None is
        the English model for an English corpus, and otherwise a multilingual one; see
        :doc:`/guide/languages`.
    n_samples : int, default=20_000
        The maximum number of texts that the teacher encodes. They are distinct, and
        their choice does not depend on the order of the corpus.
    n_jobs : int, default=None
        The number of threads, also for a teacher that this estimator makes itself.
        None is one for each core, or ``OMP_NUM_THREADS`` if that is lower.
    random_state : int, RandomState or None, default=None
        Draws the sample.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    fidelity_ : float
        The mean cosine between student and teacher on a held-out tenth of the sample,
        at most 1,000 texts. The final student is then trained on the whole sample.
        There is a warning if this is under 0.6, before or after centring the features.
        NaN if the sample has only one text.
    teacher_ : transformer
        The fitted teacher.
    vocabulary_ : ndarray of str
        The student's tokens, sorted: the teacher's own, and the words that occur in at
        least three distinct texts.
    n_samples_ : int
        The number of texts that the student was trained on.
    n_features_out_ : int
        The number of features, which is the teacher's.

    See Also
    --------
    PretrainedEncoder : The network itself.

    Notes
    -----
    The student has at most 40,000 tokens and 45 MB. Any other word is split into tokens
    by longest match. One document may have at most 1,000,000 characters.

    Examples
    --------
    Any encoder can be the teacher. For the default one, write ``DistilledEncoder()``.

    >>> from sklearn.decomposition import TruncatedSVD
    >>> from sklearn.pipeline import make_pipeline
    >>> from sktextsem import DistilledEncoder, WordCounter
    >>> things = ["card", "refund", "transfer", "parcel", "invoice"]
    >>> faults = ["late", "lost", "declined", "wrong"]
    >>> texts = [f"My {thing} was {fault}" for thing in things for fault in faults]
    >>> teacher = make_pipeline(WordCounter(), TruncatedSVD(8))
    >>> encoder = DistilledEncoder(teacher, random_state=0).fit(texts)
    >>> encoder.transform(["The parcel is late"]).shape
    (1, 8)
    >>> encoder.fidelity_ > 0.9
    True
    """

    _encoder_parameter = "teacher"

    def __init__(
        self,
        teacher: Any = None,
        *,
        n_samples: int = 20_000,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.teacher = teacher
        self.n_samples = n_samples
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "DistilledEncoder":
        """Encode a sample with the teacher, and train the student on it.

        Parameters
        ----------
        X : iterable of str
            Documents, which are read once, or a Dask bag or Series of them.
        y : array-like, default=None
            Not used, but a pandas index that differs from the documents' is refused.

        Returns
        -------
        self
            The fitted encoder.
        """
        check_same_index(X=X, y=y)
        check_integer("n_samples", self.n_samples)
        count_network_threads(self.n_jobs)
        check_encoder(self.teacher, "teacher")

        texts = self._sample_texts(X, _VOCABULARY_SAMPLE_FACTOR * self.n_samples)
        sample = texts[: self.n_samples]
        teacher = choose_encoder(self.teacher, texts, self.verbose)
        self.teacher_ = make_encoder(
            teacher, self.n_jobs, self.random_state, self.verbose
        )
        self.teacher_.fit(sample)
        targets = self._run_teacher(sample, "text")
        self.n_samples_, self.n_features_out_ = targets.shape

        self._fit_vocabulary(texts)
        token_features = self._encode_vocabulary()
        centred_fidelity = self._fit_student(sample, targets, token_features)
        self._check_fidelity(centred_fidelity, has_more_texts=len(texts) > len(sample))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Train the student on a sample of the documents, and encode them all with it.

        Parameters
        ----------
        X : iterable of str
            Documents. Those of a generator are kept until they are encoded.
        y : array-like, default=None
            Not used, but a pandas index that differs from the documents' is refused.

        Returns
        -------
        ndarray of shape (n_documents, n_features_out_), float32
            The student's features, not normalised.
        """
        documents = list(iter_documents(X)) if isinstance(X, Iterator) else X
        self.fit(documents, y)
        # The teacher has already warned about these texts.
        with capture_warnings():
            return self.transform(documents)

    def _sample_texts(self, X: Any, size: int) -> list[str]:
        """Sample distinct texts that are not blank. Any prefix is a sample too."""
        seed = draw_seed(self.random_state)
        if is_partitioned(X):
            merge = partial(_merge_samples, size=size, seed=seed)
            texts = reduce_partitions(X, _sample_partition, merge, size, seed)
        else:
            texts = _sample_non_blank(self._iter_documents(X), size, seed)
        if not texts:
            raise ValueError(
                "All documents in X are blank, so there is nothing to learn from."
            )
        return texts

    def _run_teacher(self, texts: list[str], unit: str) -> np.ndarray:
        """Encode texts with the teacher. `unit` names them in the progress bar."""
        teacher = self.teacher_
        if _is_network_encoder(teacher):
            # Bypass `transform`, to show our own bar and no advice to use this class.
            verbose = self.verbose or teacher.verbose
            with progress(f"Teaching {unit}s", len(texts), verbose, unit) as bar:
                documents = teacher._iter_documents(texts)
                return teacher._preprocess_and_encode(documents, len(texts), bar)
        features = teacher.transform(texts)
        if sp.issparse(features):
            raise ParameterError(
                f"teacher must give dense features, and {teacher!r} gives sparse ones. "
                "Follow it with TruncatedSVD in a pipeline."
            )
        return np.asarray_chkfinite(features, np.float32)

    def _fit_vocabulary(self, texts: list[str]) -> None:
        """Choose the student's tokens, and compute their idf weights."""
        teacher_vocabulary = _describe_teacher_vocabulary(self.teacher_)
        self._is_english = teacher_vocabulary.is_english
        # A token stores an int16 vector, its characters in UTF-32, and two floats.
        token_bytes = 2 * self.n_features_out_ + 4 * MAX_TOKEN_LENGTH + 8
        size = min(_MAX_TOKENS, _MAX_BYTES // token_bytes)
        texts = [texts[row] for row in distinct_rows(texts)]
        self.vocabulary_ = choose_vocabulary(texts, teacher_vocabulary.tokens(), size)
        frequencies = count_document_frequencies(texts, self.vocabulary_)
        self._sqrt_idf = compute_sqrt_idf(frequencies, len(texts))

    def _encode_vocabulary(self) -> np.ndarray:
        """Compute the teacher's embedding of each token, as a text of one token."""
        tokens = self.vocabulary_.tolist()
        # The teacher's warnings would be about the tokens, not about the user's texts.
        with capture_warnings():
            if not _is_network_encoder(self.teacher_):
                return self._run_teacher(tokens, "token")
            # Most tokens are the teacher's own, so the next fit can reuse them.
            memo = _get_token_memo(_hash_teacher(self.teacher_))
            known = memo.copy()  # another thread may replace the memo's contents
            if missing := [token for token in tokens if token not in known]:
                known.update(zip(missing, self._run_teacher(missing, "token")))
        features = np.array([known[token] for token in tokens])
        memo.clear()
        memo.update(zip(tokens, features))
        return features

    def _fit_student(
        self, texts: list[str], targets: np.ndarray, token_features: np.ndarray
    ) -> float:
        """Fit the student and set `fidelity_`. Return the centred fidelity."""
        mean_length = np.linalg.norm(targets, axis=1).mean()
        targets, token_features = normalize(targets), standardize(token_features)
        n_held_out = min(math.ceil(len(texts) / 10), _MAX_HELD_OUT, len(texts) - 1)
        tuning = slice(n_held_out, n_held_out + _MAX_HELD_OUT)
        self._start_boost = choose_start_boost(
            texts[tuning],
            targets[tuning],
            self.vocabulary_,
            self._sqrt_idf,
            token_features,
        )
        counts = count_tokens(texts, self.vocabulary_, self._start_boost)
        rows = weight_counts(counts, self._sqrt_idf)
        self.fidelity_, centred_fidelity = measure_fidelity(
            rows, targets, token_features, n_held_out
        )
        table, intercept = fit_student(rows, targets, token_features)
        # Quantising to int16, with a scale for each token, halves the pickle's size.
        scales = np.maximum(np.abs(table).max(axis=1), 1e-30) / np.iinfo(np.int16).max
        self._table = np.rint(table / scales[:, None]).astype(np.int16)
        self._scales, self._intercept = mean_length * scales, mean_length * intercept
        return centred_fidelity

    def _check_fidelity(self, centred_fidelity: float, has_more_texts: bool) -> None:
        if min(self.fidelity_, centred_fidelity) >= _MIN_FIDELITY:
            return
        problem = (
            "Only one distinct text was given, so the student could not be tested."
            if math.isnan(self.fidelity_)
            else f"The student follows its teacher poorly: fidelity_ is "
            f"{self.fidelity_:.2f}, or {centred_fidelity:.2f} with centred features, "
            f"after training on {self.n_samples_:,} texts."
        )
        remedy = "Raise n_samples" if has_more_texts else "Fit on more texts"
        warn(f"{problem} {remedy}, or encode with the teacher itself.")

    def _encode(
        self, documents: Iterator[str], n_expected: int, bar: Bar
    ) -> np.ndarray:
        n_threads = self._count_threads()

        def encode_block(run: Map, block: list[str]) -> np.ndarray:
            features = np.empty((len(block), self.n_features_out_), np.float32)
            cuts = np.unique(np.linspace(0, len(block), n_threads + 1).astype(int))
            parts = [(block[a:b], features[a:b]) for a, b in pairwise(cuts.tolist())]
            run(lambda part: self._encode_into(*part), parts)
            bar.update(len(block))
            return features

        with thread_map(n_threads) as run:
            blocks = (encode_block(run, block) for block in iter_blocks(documents))
            return stack_blocks(blocks, n_expected, self.n_features_out_)

    def _encode_into(self, texts: list[str], features: np.ndarray) -> None:
        counts, _ = count_block(texts, self.vocabulary_, self._start_boost)
        rows = weight_counts(counts, self._sqrt_idf)
        predict_quantized(
            readonly(rows.indptr, np.int32),
            readonly(rows.indices, np.int32),
            readonly(rows.data * self._scales[rows.indices], np.float32),
            readonly(self._table, np.int16),
            readonly(self._intercept, np.float32),
            features,
        )

    def _vocabulary_info(self) -> VocabularyInfo:
        return VocabularyInfo(
            tokens=self.vocabulary_.tolist,
            unknown_shares=lambda texts: count_block(texts, self.vocabulary_, 0)[1],
            is_english=self._is_english,
            remedy="Fit the student on such texts, with a teacher that knows them",
        )

    def _file_parameters(self) -> tuple[str, ...]:
        return ("teacher",)


def _sample_non_blank(documents: Iterable[str], size: int, seed: int) -> list[str]:
    return bottom_k_sample(filterfalse(is_blank, documents), size, seed)


def _sample_partition(partition: Any, size: int, seed: int) -> list[str]:
    return _sample_non_blank(iter_documents(partition), size, seed)


def _merge_samples(*samples: list[str], size: int, seed: int) -> list[str]:
    return bottom_k_sample(chain(*samples), size, seed)


def _is_network_encoder(teacher: BaseEstimator) -> bool:
    """Check for a NetworkEncoder whose `transform` is not overridden."""
    return type(teacher).transform is NetworkEncoder.transform


def _describe_teacher_vocabulary(teacher: BaseEstimator) -> VocabularyInfo:
    while isinstance(teacher, Pipeline):
        teacher = teacher[0]
    if isinstance(teacher, DocumentEncoder):
        return teacher._vocabulary_info()
    return VocabularyInfo()


def _hash_teacher(teacher: BaseEstimator) -> str:
    """Hash a teacher's state. `revision_` stands in for a SentenceTransformer."""
    state = vars(teacher).items()
    return joblib.hash({k: v for k, v in state if not is_sentence_transformer(v)})


@cached_loader(1)
def _get_token_memo(teacher_hash: str) -> dict[str, np.ndarray]:
    """Return the features of the last fit's tokens, or {} for a different teacher."""
    return {}
