"""TCREExplainer: the words that distinguish clusters or labels."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_non_negative

from sktextsem._core.base import Estimator
from sktextsem._core.columns import check_labels, check_same_index, pandas_index
from sktextsem._core.documents import check_documents, is_blank, is_documents
from sktextsem._core.groups import indicator_matrix
from sktextsem._core.hashing import (
    digest_cells,
    digest_rows,
    find_digests,
    group_duplicates,
)
from sktextsem._core.limits import check_fits, check_limit
from sktextsem._core.matrices import check_matrix
from sktextsem._core.meta import check_subestimator, clone_with_seed, fit_labels
from sktextsem._core.parameters import (
    Seed,
    check_integer,
    check_number,
    check_option,
    draw_seed,
)
from sktextsem._core.partitions import is_partitioned, partitionwise
from sktextsem._core.progress import progress
from sktextsem._core.threads import thread_map
from sktextsem._core.weights import likeliest_classes, normalize_rows, strongest_words
from sktextsem._naming import distinctive_scores
from sktextsem.inspection._logistic import fit_one_vs_rest
from sktextsem.inspection._tcre_vocabulary import (
    _HashedWordCounter,
    fit_default_vectorizer,
)
from sktextsem.text import default_counter

MAX_CLASSES = 2_000
_N_FOLDS = 5
# With this many held-out texts, the standard error of `fidelity_` is under 0.01.
_ENOUGH_HELD_OUT = 3_000

#: A function from word counts and class numbers to coefficients and intercepts.
_FitWeights = Callable[[sp.csr_matrix, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _can_predict(self: Any) -> bool:
    return self.clusterer is None or hasattr(self.clusterer, "predict")


class TCREExplainer(Estimator):
    """Explain clusters, or any labels, by the words that tell them apart.

    A label's indication words occur in many of its documents and in few others. Unlike
    the most frequent words, they exclude words that all clusters share. A logistic
    regression for each label, on which words are present, labels new texts and measures
    how well the words account for the labels. See :doc:`/guide/explaining`.

    Parameters
    ----------
    n_words : int, default=10
        The maximum number of words listed for a label, or for a text in `explain`.
    method : {"logistic", "frequency"}, default="logistic"
        "frequency" is the FREQ baseline of Guan et al.: a word's weight is its share of
        the label's tokens. It is always used if there is only one label.
    ranking : {"distinctive", "weight"}, default="distinctive"
        How ``method="logistic"`` chooses the indication words. "distinctive" lists one
        form of each word, and phrases where they are more informative. "weight" is the
        TCRE of Guan et al.: single words, by their weight in the regression.
    clusterer : clusterer or None, default=None
        If given, `fit` clusters X with a clone of it, and ignores `y`.
    vectorizer : transformer or None, default=None
        Turns documents into counts, and names its columns. None is a
        :class:`WordCounter` that drops stop words, and learns phrases for the
        distinctive ranking. It drops words that occur in fewer than three distinct
        texts. If X has fewer than ten distinct texts, such rare words are kept unless
        they contain a digit, but a pickle or copy of the model stores only their
        hashes. The copy makes the same predictions, and lists placeholders such as
        ``"[rare 4]"`` for those words.
    C : float, default=1.0
        The inverse of the regressions' L2 penalty. Lower values give more weight to
        common words.
    tol : float, default=1e-4
        The regressions' stopping tolerance. Above 10,000 documents it is scaled by
        ``10_000 / n_documents``.
    max_iter : int, default=100
        The maximum number of Newton steps of each regression.
    n_jobs : int or None, default=None
        The number of threads; -1 is one for each core.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds of `fidelity_`, and a clusterer that has no seed of its own.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    indication_words_ : dict
        For each label but -1, a list of words, the best first.
    word_scores_ : sparse matrix of shape (n_classes, n_words_in_vocabulary) or None
        The scores of each class's distinctive words, up to ``max(100, 3 * n_words)``
        of them. None if the words are ranked by `coef_`.
    labels_ : ndarray of shape (n_samples,)
        The labels that were explained. Rows labelled -1 are ignored.
    classes_ : ndarray of shape (n_classes,)
        The distinct labels but -1, sorted.
    coef_ : ndarray of shape (n_classes, n_words_in_vocabulary)
        The weights, with a row for each class even if there are only two.
    intercept_ : ndarray of shape (n_classes,)
        The regressions' intercepts.
    feature_names_ : ndarray of shape (n_words_in_vocabulary,)
        The word of each column of `coef_`.
    fidelity_ : float
        The cross-validated accuracy of predicting the labels from words. Equal texts
        are put in the same fold. NaN unless at least two classes have five or more
        distinct texts each.
    clusterer_ : clusterer or None
        The fitted clusterer.
    vectorizer_ : transformer or None
        The fitted vectorizer; None if X was counts.
    n_features_in_ : int
        The number of columns seen in `fit`, if X was counts.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had any.

    Examples
    --------
    >>> from sktextsem import TCREExplainer
    >>> texts = ["tea today", "green tea", "tea again", "bus today", "the bus again"]
    >>> model = TCREExplainer(n_words=1).fit(texts, [7, 7, 7, 3, 3])
    >>> model.indication_words_
    {3: ['bus'], 7: ['tea']}
    >>> model.predict(["a late bus"]).tolist()
    [3]
    """

    __theme_family__ = "explainer"

    def __init__(
        self,
        n_words: int = 10,
        *,
        method: str = "logistic",
        ranking: str = "distinctive",
        clusterer: BaseEstimator | None = None,
        vectorizer: BaseEstimator | None = None,
        C: float = 1.0,
        tol: float = 1e-4,
        max_iter: int = 100,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.method = method
        self.ranking = ranking
        self.clusterer = clusterer
        self.vectorizer = vectorizer
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any = None, *, feature_names: Any = None
    ) -> "TCREExplainer":
        """Cluster if there is a clusterer, and find each label's words.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            The documents.
        y : array-like of shape (n_samples,) or None, default=None
            The labels to explain, with -1 for none. A pandas index must be that of X.
            Ignored if there is a clusterer.
        feature_names : array-like of str or None, default=None
            The word of each column of counts. None takes a frame's column names,
            or else "x0", "x1" and so on.

        Returns
        -------
        self : TCREExplainer
            The fitted estimator.
        """
        self._check_parameters(X, y)
        if is_documents(X):
            X = check_documents(X)
            counts = self._fit_vectorizer(X, feature_names)
        else:
            counts = self._fit_counts(X, feature_names)
        self.labels_ = _check_labels(self._fit_labels(X, y), counts.shape[0])
        self._digest = digest_cells(counts)
        self._row_digests = digest_rows(counts if self.vectorizer_ is None else X)

        labelled = self.labels_ != -1
        self.classes_, codes = np.unique(self.labels_[labelled], return_inverse=True)
        _check_size(len(self.classes_), counts.shape[1])
        self._fit_weights(counts[labelled], codes)
        self._choose_words(counts[labelled], codes)
        return self

    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> np.ndarray:
        """Fit, and return the labels that were explained.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            The documents.
        y : array-like of shape (n_samples,) or None, default=None
            As in `fit`.
        **params : dict
            Passed to `fit`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            `labels_`.
        """
        return self.fit(X, y, **params).labels_

    @available_if(_can_predict)
    @partitionwise
    def predict(self, X: Any) -> np.ndarray:
        """Label documents by the clusterer if there is one, else by their words.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            Documents or counts, as in `fit`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Members of `classes_`, or -1 for a blank document.
        """
        X = self._check_input(X)
        if self.clusterer_ is not None:
            return self._label_nonblank(self.clusterer_.predict, X)
        return self._label_by_words(X, self._count(X))

    @partitionwise
    def decision_function(self, X: Any) -> np.ndarray:
        """Score each label by the word model, whether or not there is a clusterer.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            Documents or counts, as in `fit`.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_classes)
            The intercept plus the weights of the words that are present. There is a
            column for each class even if there are only two.
        """
        counts = self._count(self._check_input(X))
        n_rows, n_classes = counts.shape[0], len(self.classes_)
        job = f"decision_function on {n_rows:,} rows and {n_classes:,} labels"
        check_fits(8 * n_rows * n_classes, job, "Pass fewer rows, or use predict.")
        scores = counts.sign() @ self.coef_.T
        scores += self.intercept_
        return scores

    @available_if(lambda self: hasattr(self.clusterer, "score_samples"))
    @partitionwise
    def score_samples(self, X: Any) -> np.ndarray:
        """Score how well each document fits its cluster, using the clusterer.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            Documents or counts, as in `fit`.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            Lower for a document that fits no cluster.
        """
        X = self._check_input(X)
        return self.clusterer_.score_samples(X)

    def explain(self, X: Any) -> pd.DataFrame:
        """List the words of each document that support its label.

        Parameters
        ----------
        X : iterable of str, or {array-like, sparse matrix} of counts
            Documents or counts, as in `fit`.

        Returns
        -------
        explanation : DataFrame
            A row for each document, with the pandas index of X: its ``label``, as
            in `predict`, and lists of its ``words`` with a positive weight for that
            label and of those ``weights``, strongest first. If the clusterer cannot
            predict, the label is that of the word model.
        """
        index, X = pandas_index(X), self._check_input(X)
        counts = self._count(X)
        if hasattr(self.clusterer_, "predict"):
            labels = self._label_nonblank(self.clusterer_.predict, X)
        else:
            labels = self._label_by_words(X, counts)
        coef = dict(zip(self.classes_.tolist(), self.coef_))
        no_weights = np.zeros(counts.shape[1])
        table = []
        for label, (start, stop) in zip(labels.tolist(), pairwise(counts.indptr)):
            columns, weights = counts.indices[start:stop], coef.get(label, no_weights)
            columns = columns[strongest_words(weights[columns], self.n_words)]
            words = self.feature_names_[columns].tolist()
            table.append((label, words, weights[columns].tolist()))
        return pd.DataFrame(table, index, columns=["label", "words", "weights"])

    def __training_rows__(self, X: Any) -> np.ndarray:
        """Return each row's position in the training data, or -1 for a new row."""
        X = self._check_input(X)
        digests = digest_rows(self._count(X) if self.vectorizer_ is None else X)
        rows = find_digests(digests, self._row_digests)
        # If some rows are not found, X may still be the whole training corpus in its
        # original order. Check that by comparing which words each document contains.
        if rows.min() < 0 and digest_cells(self._count(X)) == self._digest:
            return np.arange(len(rows))
        return rows

    def _check_parameters(self, X: Any, y: Any) -> None:
        check_integer("n_words", self.n_words)
        check_option("method", self.method, ["logistic", "frequency"])
        check_option("ranking", self.ranking, ["distinctive", "weight"])
        check_number("C", self.C, positive=True)
        check_number("tol", self.tol)
        check_integer("max_iter", self.max_iter)
        if self.vectorizer is not None:
            wanted = "a transformer with get_feature_names_out, or None"
            check_subestimator(
                "vectorizer", self.vectorizer, ("get_feature_names_out",), wanted
            )
        if self.clusterer is not None:
            methods = ("fit_predict", "predict")
            check_subestimator(
                "clusterer", self.clusterer, methods, "a clusterer or None"
            )
        elif y is None:
            raise ValueError(
                "TCREExplainer requires y to be passed, but the target y is None. "
                "Pass the labels to explain, or a clusterer to find them."
            )
        else:
            check_same_index(X=X, y=y)
        if is_partitioned(X):
            raise ValueError(
                "TCREExplainer.fit does not take Dask collections. Fit the clusterer "
                "on the collection, and explain its labels for a sample of the texts."
            )

    def _fit_vectorizer(self, documents: list[str], names: Any) -> sp.csr_matrix:
        if names is not None:
            raise ValueError("feature_names is for counts, but X holds documents.")
        self.__dict__.pop("n_features_in_", None)
        self.__dict__.pop("feature_names_in_", None)
        if self.vectorizer is None:
            is_distinctive = self._lists_distinctive_words()
            counter = default_counter(documents).set_params(phrases=is_distinctive)
            self.vectorizer_ = fit_default_vectorizer(counter, documents)
            counts = self.vectorizer_.transform(documents)
        else:
            self.vectorizer_ = clone_with_seed(self.vectorizer, self.random_state)
            counts = self.vectorizer_.fit_transform(documents)
        self.feature_names_ = np.array(self.vectorizer_.get_feature_names_out(), object)
        return _check_counts(None, counts, reset=True)

    def _fit_counts(self, X: Any, names: Any) -> sp.csr_matrix:
        if self.vectorizer is not None:
            raise ValueError(
                "A vectorizer takes documents, but X holds numbers. To name the "
                "columns of counts, pass feature_names to fit."
            )
        counts = _check_counts(self, X, reset=True)
        if names is None:
            numbered = [f"x{column}" for column in range(counts.shape[1])]
            names = getattr(self, "feature_names_in_", numbered)
        self.vectorizer_, self.feature_names_ = None, np.array(names, dtype=object)
        if self.feature_names_.shape != counts.shape[1:]:
            raise ValueError(
                f"feature_names has {self.feature_names_.size} names, but X has "
                f"{counts.shape[1]} columns."
            )
        return counts

    def _fit_labels(self, X: Any, y: Any) -> Any:
        self.clusterer_: Any = None
        if self.clusterer is None:
            return y
        self.clusterer_ = clone_with_seed(self.clusterer, self.random_state)
        return self._label_nonblank(partial(fit_labels, self.clusterer_), X)

    def _fit_weights(self, counts: sp.csr_matrix, codes: np.ndarray) -> None:
        masks = _make_folds(counts, codes, draw_seed(self.random_state))
        n_classes = len(self.classes_)
        n_fits = n_classes * (1 + len(masks))
        with (
            thread_map(self.n_jobs) as run,
            progress("Explaining", n_fits, self.verbose, "fit") as bar,
        ):
            fit: _FitWeights = _fit_frequencies
            if self.method == "logistic" and n_classes > 1:
                # The tolerance applies to the mean loss, in which a rare word's
                # gradient shrinks as the corpus grows.
                tol = self.tol * min(10_000 / len(codes), 1)
                fit = partial(
                    fit_one_vs_rest,
                    C=self.C,
                    tol=tol,
                    max_iter=self.max_iter,
                    run=run,
                    bar=bar,
                )
            self.coef_, self.intercept_ = fit(counts, codes)
            self.fidelity_ = _cross_validate(fit, counts, codes, masks)

    def _choose_words(self, counts: sp.csr_matrix, codes: np.ndarray) -> None:
        self.word_scores_: sp.csr_matrix | None = None
        rows: Iterable[np.ndarray] = self.coef_
        if self._lists_distinctive_words():
            self.word_scores_ = distinctive_scores(
                counts,
                self.feature_names_,
                codes,
                range(len(self.classes_)),
                self.n_words,
            )
            rows = (row.toarray()[0] for row in self.word_scores_)
        self.indication_words_ = {
            label: self.feature_names_[strongest_words(row, self.n_words)].tolist()
            for label, row in zip(self.classes_.tolist(), rows)
        }

    def _lists_distinctive_words(self) -> bool:
        return self.method == "logistic" and self.ranking == "distinctive"

    def _check_input(self, X: Any) -> Any:
        check_is_fitted(self, "indication_words_")
        if self.vectorizer_ is not None:
            return check_documents(X)
        _check_counts(self, X, reset=False)
        return X

    def _count(self, X: Any) -> sp.csr_matrix:
        counts = X if self.vectorizer_ is None else self.vectorizer_.transform(X)
        return _check_counts(None, counts, reset=False)

    def _label_by_words(self, X: Any, counts: sp.csr_matrix) -> np.ndarray:
        labels = self.classes_[likeliest_classes(counts, self.coef_, self.intercept_)]
        if self.vectorizer_ is None:
            return labels
        is_nonblank = np.array([not is_blank(document) for document in X])
        return _insert_blank_labels(labels[is_nonblank], is_nonblank)

    def _label_nonblank(self, predict: Callable[[Any], Any], X: Any) -> np.ndarray:
        """Call `predict`, and label blank documents -1.

        This package's clusterers handle blank documents themselves. Clusterers from
        other libraries are given only the non-blank documents.
        """
        if self.vectorizer_ is None or isinstance(self.clusterer_, Estimator):
            return np.asarray(predict(X))
        is_nonblank = np.array([not is_blank(document) for document in X])
        documents = [document for document, keep in zip(X, is_nonblank) if keep]
        labels = np.asarray(predict(documents)) if documents else np.zeros(0, int)
        return _insert_blank_labels(labels, is_nonblank)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if isinstance(state.get("vectorizer_"), _HashedWordCounter):
            # Replace rare words with placeholders, and store the counter as a dict so
            # that the pickle does not refer to a private class.
            counter = self.vectorizer_.without_rare_terms()
            stored_as = dict(zip(self.feature_names_, counter.terms))
            state["vectorizer_"] = counter.get_params()
            state["feature_names_"] = counter.terms
            state["indication_words_"] = {
                label: [stored_as[word] for word in words]
                for label, words in self.indication_words_.items()
            }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state.get("vectorizer_"), dict):
            state = state | {"vectorizer_": _HashedWordCounter(**state["vectorizer_"])}
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.target_tags.required = self.clusterer is None
        return tags


def _fit_frequencies(
    counts: sp.csr_matrix, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's share of each class's tokens, and intercepts of zero."""
    totals = (indicator_matrix(codes) @ counts).toarray()
    return normalize_rows(totals), np.zeros(len(totals))


def _make_folds(
    counts: sp.csr_matrix, codes: np.ndarray, seed: int
) -> list[np.ndarray]:
    """Return a mask of held-out rows for each fold; none if the classes are too small.

    Folds are stratified by class, and rows with the same words share a fold. A class
    with only one distinct row is never held out. Once `_ENOUGH_HELD_OUT` distinct rows
    are held out, the remaining folds are skipped.
    """
    first_rows, groups = group_duplicates(digest_rows(counts.sign()))
    group_codes = codes[first_rows]
    n_groups = np.bincount(group_codes, minlength=codes.max() + 1)
    if np.count_nonzero(n_groups >= _N_FOLDS) < 2:
        return []
    order = np.random.default_rng(seed).permutation(len(first_rows))
    order = order[np.argsort(group_codes[order], kind="stable")]
    folds = order.argsort() % _N_FOLDS
    folds[groups[n_groups[codes] < 2]] = -1

    masks = []
    for fold in range(_N_FOLDS):
        masks.append(folds[groups] == fold)
        if np.count_nonzero((folds >= 0) & (folds <= fold)) >= _ENOUGH_HELD_OUT:
            break
    return masks


def _cross_validate(
    fit: _FitWeights, counts: sp.csr_matrix, codes: np.ndarray, masks: list[np.ndarray]
) -> float:
    """Compute the word model's accuracy on the held-out rows."""
    hits = []
    for mask in masks:
        coef, intercept = fit(counts[~mask], codes[~mask])
        hits.append(likeliest_classes(counts[mask], coef, intercept) == codes[mask])
    return float(np.concatenate(hits).mean()) if hits else float("nan")


def _check_counts(estimator: BaseEstimator, X: Any, *, reset: bool) -> sp.csr_matrix:
    counts = sp.csr_matrix(check_matrix(estimator, X, reset=reset))
    check_non_negative(counts, "TCREExplainer")
    return counts


def _check_labels(y: Any, n_documents: int) -> np.ndarray:
    is_array_like = hasattr(y, "__array__") and not hasattr(y, "shape")
    codes, distinct = check_labels(
        "y", np.asarray(y) if is_array_like else y, n_documents
    )
    values = np.asarray(distinct)
    if (
        values.dtype.kind == "f"
        and (np.isinf(values) | (values != values.round())).any()
    ):
        raise ValueError("Unknown label type: y is continuous, and labels are needed.")
    if len({isinstance(value, str) for value in values[values != -1].tolist()}) > 1:
        raise ValueError("y mixes strings with numbers other than -1. Use one kind.")
    return values[codes]


def _check_size(n_classes: int, n_words: int) -> None:
    if n_classes == 0:
        raise ValueError(
            "Every document has the label -1: there is nothing to explain."
        )
    remedy = "Merge the small ones, or label them -1."
    check_limit(n_classes, MAX_CLASSES, "distinct labels", "TCREExplainer", remedy)
    job = f"TCREExplainer with {n_classes:,} labels and {n_words:,} words"
    check_fits(32 * n_classes * n_words, job, "Use a smaller vocabulary.")


def _insert_blank_labels(labels: np.ndarray, is_nonblank: np.ndarray) -> np.ndarray:
    """Expand the labels of the non-blank documents, with -1 for the blank ones."""
    if is_nonblank.all():
        return labels
    dtype = labels.dtype if labels.dtype.kind in "if" else object
    result = np.full(len(is_nonblank), -1, dtype=dtype)
    result[is_nonblank] = labels
    return result
