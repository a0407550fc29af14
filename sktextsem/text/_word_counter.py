"""The WordCounter estimator, and the configuration of it that other estimators use."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial, wraps
from importlib import import_module
from itertools import count, repeat
from numbers import Integral
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
import Stemmer
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import Estimator, Method
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_not_empty, iter_documents
from sktextsem._core.parameters import (
    ParameterError,
    check_flag,
    check_integer,
    check_number,
    check_option,
)
from sktextsem._core.partitions import (
    is_partitioned,
    maps_partitions,
    reduce_partitions,
)
from sktextsem._core.privacy import distinct_rows
from sktextsem._core.sampling import evenly_spaced_rows
from sktextsem._core.threads import background_threads, count_threads
from sktextsem._core.warnings import warn
from sktextsem.text._analyzer import VERSION, Analyzer, Rules, join_stems, make_rules
from sktextsem.text._characters import fold_variants
from sktextsem.text._collocations import (
    PairCounts,
    TokenizedCorpus,
    add_pair_counts,
    learn_phrases,
)
from sktextsem.text._counting import Counts, TermCounter, Terms
from sktextsem.text._hash_tables import split_nul
from sktextsem.text._languages import (
    detect_languages,
    join_languages,
    make_language_sample,
)
from sktextsem.text._lexicon import Lexicon
from sktextsem.text._stop_words import (
    UNCHECKED_LANGUAGES,
    Lists,
    available_languages,
    choose_alphabet,
    is_word_list,
    parse_languages,
    word_lists,
)
from sktextsem.text._tokenizer import compile_pattern
from sktextsem.text._trie import NGram, cached_trie
from sktextsem.text._vocabulary import (
    PartitionTotals,
    Totals,
    add_totals,
    select_terms,
    sum_counts,
)

# Finds more Han and hiragana, or more Thai and Lao, than one word could have.
_find_clause = re.compile("[\u3040-\u309f\u4e00-\u9fff]{8}|[\u0e00-\u0eff]{25}").search
# English stop words are about half of the words of English prose, and a tenth or fewer
# of those of other languages. A text with a smaller share than this may not be English.
_MIN_STOP_WORD_SHARE = 1 / 6
# The number of such texts whose language is detected before that of the whole sample.
_N_DOUBTFUL_TEXTS = 12


def _versioned(method: Method) -> Method:
    """Use the method's counterpart in `_compat` if a counter has older rules."""

    @wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        version = getattr(self, "_rules_version", VERSION)
        if version == VERSION:
            return method(self, *args, **kwargs)
        rules = import_module(f"sktextsem._compat._word_rules_{version}")
        return getattr(rules, method.__name__)(self, *args, **kwargs)

    return cast(Method, wrapper)


@maps_partitions
class WordCounter(TransformerMixin, Estimator, auto_wrap_output_keys=None):
    """Turn documents into a sparse matrix of word counts.

    It is a compiled :class:`~sklearn.feature_extraction.text.CountVectorizer` that
    adds phrases, stemming with readable names, stop words in many languages, words in
    any script, and a threshold on the corpus count. See :doc:`/guide/counting`.

    Parameters
    ----------
    stop_words : str, list of str or None, default="english"
        Words to leave out, or the name of a language, or several joined by ``+``.
        They are matched before stemming, in any case.
    stemmer : str or None, default=None
        The language of a Snowball stemmer, such as ``"english"``. The spellings of
        a stem share a column, named by the most frequent of them.
    min_length : int, default=2
        The fewest characters of a word, before stemming. It does not apply to
        Chinese characters, Korean syllables, or pairs of characters.
    min_count : int, default=1
        The fewest occurrences of a term in the whole training corpus.
    min_df : int or float, default=1
        The fewest documents that contain a term: a number, or a share if a float.
    max_df : int or float, default=1.0
        The most documents that contain a term: a number, or a share if a float.
    max_features : int or None, default=None
        Keep only this many of the most frequent terms. Ties are broken alphabetically.
    ngram_range : (int, int), default=(1, 1)
        The smallest and largest n of the n-grams. They skip stop words and stay within
        a sentence. A negation is kept with its word, as in "not working".
    token_pattern : str or None, default=None
        A regular expression for a word of the lower-cased text. None takes sequences
        of letters, digits and marks, keeps "C++" and "1,000" whole, leaves out links,
        and splits Chinese, Japanese, Thai, Lao, Khmer and Burmese into overlapping
        pairs of characters. A pattern is slower, and ignores links and sentences.
    binary : bool, default=False
        Output 1 for a term that is present, in place of its count.
    phrases : bool or list of str, default=False
        True learns phrases, such as "state of the art", from the documents; a list
        specifies them. A phrase is one term, and its words are not counted again.
    n_jobs : int or None, default=None
        The number of threads; -1 is one for each core. It does not change the result.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        The column of each term. Columns are in alphabetical order.
    phrases_ : list of str
        The terms that are phrases, in alphabetical order.

    Examples
    --------
    >>> from sktextsem import WordCounter
    >>> counter = WordCounter(stemmer="english")
    >>> counter.fit_transform(["Ponies, ponies and a pony", "The ponies ran"]).toarray()
    array([[3, 0],
           [1, 1]])
    >>> counter.get_feature_names_out()
    array(['ponies', 'ran'], dtype=object)
    >>> counter = WordCounter(phrases=["state of the art"])
    >>> counter.fit(["State-of-the-art art"]).vocabulary_
    {'art': 0, 'state of the art': 1}
    """

    def __init__(
        self,
        *,
        stop_words: str | Collection[str] | None = "english",
        stemmer: str | None = None,
        min_length: int = 2,
        min_count: int = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        token_pattern: str | None = None,
        binary: bool = False,
        phrases: bool | Collection[str] = False,
        n_jobs: int | None = None,
    ) -> None:
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.min_length = min_length
        self.min_count = min_count
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.ngram_range = ngram_range
        self.token_pattern = token_pattern
        self.binary = binary
        self.phrases = phrases
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> "WordCounter":
        """Learn the vocabulary.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : array-like, default=None
            Not used, but a pandas index that differs from X's is refused.

        Returns
        -------
        self : WordCounter
            The fitted counter.
        """
        self._fit(X, y)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sp.csr_matrix:
        """Learn the vocabulary and count it, in one pass over the documents.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.
        y : array-like, default=None
            Not used, but a pandas index that differs from X's is refused.

        Returns
        -------
        counts : sparse matrix of shape (n_documents, n_terms)
            The counts.
        """
        counted = self._fit(X, y)
        return self.transform(X) if counted is None else self._to_matrix(*counted)

    @_versioned
    def transform(self, X: Iterable[str]) -> sp.csr_matrix:
        """Count the vocabulary in each document. Other words are ignored.

        Parameters
        ----------
        X : iterable of str, or Dask bag or Series
            The documents.

        Returns
        -------
        counts : sparse matrix of shape (n_documents, n_terms)
            The counts.
        """
        check_is_fitted(self)
        settings = self._current_rules(), self._phrases, self.ngram_range, self.n_jobs
        counts = _count(iter_documents(X), *settings)
        check_not_empty(counts.n_documents)
        return self._to_matrix(counts, self._find_columns(counts.terms.stems()))

    @_versioned
    def build_analyzer(self) -> Callable[[str], list[str]]:
        """Return the function that lists a text's terms, before any stemming.

        Once the counter is fitted, it has the stop words and phrases of that fit.

        Returns
        -------
        analyzer : callable
            From a string to a list of strings.
        """
        self._check_parameters()
        rules, names = self._current_rules(), {}
        if not self.__sklearn_is_fitted__():
            phrases = self._given_phrases(rules)
        else:
            phrases = self._phrases
            if self.stemmer is None:
                names = {fold_variants(name): name for name in self.vocabulary_}
        return Analyzer(rules, cached_trie(tuple(phrases)), self.ngram_range, names)

    def get_stop_words(self) -> frozenset[str]:
        """Return the stop words. A fitted counter returns those of its fit.

        Returns
        -------
        stop_words : frozenset of str
            The words, which can be edited and passed as `stop_words`.
        """
        is_fitted = self.__sklearn_is_fitted__()
        return frozenset(
            (self._lists if is_fitted else word_lists(self.stop_words))["stop"]
        )

    @_versioned
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the term of each column.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects
            The term of each column.
        """
        check_is_fitted(self)
        return np.array(split_nul(self._terms), dtype=object)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term. Columns are in alphabetical order."""
        # Built on first use, as for n-grams it takes a third as long as the counting.
        check_is_fitted(self)
        return dict(zip(split_nul(self._terms), count()))

    def _fit(self, X: Any, y: Any) -> tuple[Counts, np.ndarray] | None:
        """Learn the vocabulary.

        Returns the counts of X and the column of each term, or None for Dask input.
        """
        self._check_parameters()
        # In a Pipeline this is the last step that sees the documents' index.
        check_same_index(X=X, y=y)
        lists = word_lists(self.stop_words)
        alphabet = choose_alphabet(self.stop_words, self.stemmer)
        rules, counts = self._make_rules(lists, alphabet), None

        if is_partitioned(X):
            phrases, summed = self._count_partitions(X, rules)
            totals, excerpts = summed.to_totals(), summed.sample
        else:
            sample = make_language_sample()
            documents = sample.read(iter_documents(X))
            phrases, counts = self._count_in_memory(documents, rules)
            excerpts = sample.texts
            totals = sum_counts(counts, with_documents=self._limits_document_counts())
        check_not_empty(totals.n_documents)
        self._check_pattern(totals)
        self._check_language(excerpts, lists["stop"])
        chosen = select_terms(
            totals, self.min_count, self.min_df, self.max_df, self.max_features
        )

        # Stored, so that later changes to the rules or lists do not affect this
        # counter.
        self._rules_version, self._lists, self._alphabet = VERSION, lists, alphabet
        self._store_vocabulary(totals.terms.take(chosen), phrases)
        if counts is None:
            return None
        column_of_stem = np.full(len(totals.stems), -1)
        column_of_stem[totals.stems[chosen]] = np.arange(len(chosen))
        return counts, column_of_stem[totals.stems]

    def _count_in_memory(
        self, documents: Iterable[str], rules: Rules
    ) -> tuple[list[NGram], Counts]:
        """Find the phrases and count all terms, reading the documents only once."""
        if not self._learns_phrases():
            phrases = self._given_phrases(rules)
            counts = _count(documents, rules, phrases, self.ngram_range, self.n_jobs)
            return phrases, counts
        corpus = TokenizedCorpus(documents, rules, self.n_jobs, is_partition=False)
        phrases = learn_phrases(corpus.count_pairs, self.min_count, self.min_df)
        trie = cached_trie(tuple(phrases))
        counter = TermCounter(corpus.lexicon, trie, self.ngram_range)
        # Each block is freed once it has been counted.
        blocks = (corpus.blocks.pop(0) for _ in range(len(corpus.blocks)))
        return phrases, counter.count(blocks)

    def _count_partitions(
        self, X: Any, rules: Rules
    ) -> tuple[list[NGram], PartitionTotals]:
        """Find the phrases and the totals of all terms in a Dask collection."""

        def count_pairs(phrases: list[NGram]) -> PairCounts:
            count_partition = partial(_count_partition_pairs, rules, phrases)
            return reduce_partitions(X, count_partition, add_pair_counts)

        phrases = self._given_phrases(rules)
        if self._learns_phrases():
            phrases = learn_phrases(count_pairs, self.min_count, self.min_df)
        sum_partition = partial(_sum_partition, rules, phrases, self.ngram_range)
        return phrases, reduce_partitions(X, sum_partition, add_totals)

    def _store_vocabulary(self, terms: Terms, phrases: list[NGram]) -> None:
        self.__dict__.pop("vocabulary_", None)
        self._terms, self._n_terms = terms.text(), len(terms.rows)
        # `_stems` maps a stem to its column. Without a stemmer nearly every term is its
        # own stem, and those are looked up in `vocabulary_` instead.
        listed = np.flatnonzero(terms.differs_from_stem() | (self.stemmer is not None))
        self._stems = dict(zip(terms.take(listed).stems(), listed.tolist()))
        self._phrases = phrases
        columns = np.unique(self._find_columns(list(map(join_stems, phrases))))
        self.phrases_ = terms.take(columns[columns >= 0]).spellings()

    def _find_columns(self, stems: list[str]) -> np.ndarray:
        """Find the column of each stem, or -1."""
        columns: Iterable[int] = repeat(-1)
        if self.stemmer is None and stems:
            columns = map(self.vocabulary_.get, stems, columns)
        if self._stems:
            columns = map(self._stems.get, stems, columns)
        return np.fromiter(columns, np.int32, len(stems))

    def _to_matrix(self, counts: Counts, columns: np.ndarray) -> sp.csr_matrix:
        matrix = counts.to_matrix(columns, self._n_terms, self.n_jobs)
        if self.binary:
            matrix.data[:] = 1
        return matrix

    def _limits_document_counts(self) -> bool:
        """Check whether `min_df` or `max_df` could exclude a term."""
        has_no_min = isinstance(self.min_df, Integral) and self.min_df in (0, 1)
        has_no_max = not isinstance(self.max_df, Integral) and self.max_df == 1
        return not (has_no_min and has_no_max)

    def _learns_phrases(self) -> bool:
        return isinstance(self.phrases, bool | np.bool_) and bool(self.phrases)

    def _given_phrases(self, rules: Rules) -> list[NGram]:
        if isinstance(self.phrases, Collection):
            return rules.stem_phrases(self.phrases)
        return []

    def _current_rules(self) -> Rules:
        """Return the rules of the fit or, before any fit, those of the arguments."""
        if self.__sklearn_is_fitted__():
            return self._make_rules(self._lists, self._alphabet)
        alphabet = choose_alphabet(self.stop_words, self.stemmer)
        return self._make_rules(word_lists(self.stop_words), alphabet)

    def _make_rules(self, lists: Lists, alphabet: str) -> Rules:
        ngrams = bool(self.ngram_range[1] > 1)
        phrases = isinstance(self.phrases, Collection) or bool(self.phrases)
        settings = self.token_pattern, self.min_length, self.stemmer, ngrams, phrases
        return make_rules(lists, alphabet, *settings)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rules_version")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_terms" in state:  # then `vocabulary_` is only a cache
            state.pop("vocabulary_", None)
        return state

    def _check_language(self, sample: list[str], stop_words: Iterable[str]) -> None:
        """Warn if the stop words are unreliable, or English for another language."""
        names = parse_languages(self.stop_words)
        for name in set(names).intersection(UNCHECKED_LANGUAGES):
            warn(
                f"The stop words for {name} are few, and could not be checked against "
                "real text. Read get_stop_words(), and pass your own as stop_words."
            )
        if names != ["english"] or _is_clearly_english(sample, stop_words):
            return
        languages = detect_languages(sample)
        others = [name for name in languages if name != "english"]
        if not others:
            return
        if set(others).isdisjoint(available_languages()):
            remedy = "Pass a list of words as stop_words, or None."
        else:
            listed = [name for name in languages if name in available_languages()]
            remedy = f"Pass stop_words={'+'.join(sorted(listed))!r}."
        if self.stemmer in ("english", "porter"):
            remedy += " Change the stemmer too."
        warn(
            f"Much of this text seems to be in {join_languages(others)}, but the "
            f"WordCounter's stop words are English. {remedy}"
        )

    def _check_pattern(self, totals: Totals) -> None:
        """Raise if `token_pattern` finds no word, and warn if it finds clauses."""
        if self.token_pattern is None:
            return
        if not len(totals.stems):
            raise ValueError(
                f"The vocabulary is empty: token_pattern={self.token_pattern!r} finds "
                "no word to keep. It is matched against lower-cased text."
            )
        if clause := next(filter(_find_clause, totals.terms.spellings()), None):
            warn(
                f"token_pattern takes {clause[:30]!r} for one word. For text without "
                "spaces, leave token_pattern as None, or segment the text first."
            )

    def _check_parameters(self) -> None:
        check_option("stemmer", self.stemmer, [*Stemmer.algorithms(), None])
        check_integer("min_length", self.min_length)
        check_integer("min_count", self.min_count, 0)
        check_integer("max_features", self.max_features, also=[None])
        check_flag("binary", self.binary)
        count_threads(self.n_jobs)
        if self.token_pattern is not None:
            compile_pattern(self.token_pattern)
        if not (
            isinstance(self.phrases, bool | np.bool_) or is_word_list(self.phrases)
        ):
            raise ParameterError(
                "phrases must be True, False or a list of strings, such as "
                f"['new york']; got {self.phrases!r:.60}."
            )
        for name, bound in [("min_df", self.min_df), ("max_df", self.max_df)]:
            if isinstance(bound, Integral):
                check_integer(name, bound, 0)
            else:
                check_number(f"{name}, as a share,", bound, high=1)
        if np.shape(self.ngram_range) != (2,):
            raise ParameterError(
                f"ngram_range must be a pair such as (1, 2); got {self.ngram_range!r}."
            )
        check_integer("ngram_range[0]", self.ngram_range[0])
        check_integer("ngram_range[1]", self.ngram_range[1], self.ngram_range[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def default_counter(documents: list[str]) -> WordCounter:
    """Return an unfitted counter with phrases and the documents' stop words."""
    # English is always included, as most corpora have some.
    languages = dict.fromkeys(["english", *detect_languages(documents)])
    listed = [name for name in languages if name in available_languages()]
    return WordCounter(stop_words="+".join(listed), phrases=True)


def count_words(documents: list[str] | None, min_texts: int = 1) -> tuple[Any, Any]:
    """Count, with `default_counter`, the terms in at least `min_texts` distinct texts.

    Returns the counts and the vocabulary, or (None, None) if there is no such term.
    """
    if documents is None:
        return None, None
    counter = default_counter(documents)
    if not any(map(counter.build_analyzer(), documents)):
        return None, None
    counts, words = counter.fit_transform(documents), counter.get_feature_names_out()
    if min_texts == 1:
        return counts, words
    is_kept = counts[distinct_rows(documents)].getnnz(axis=0) >= min_texts
    return (counts[:, is_kept], words[is_kept]) if is_kept.any() else (None, None)


def _is_clearly_english(sample: list[str], stop_words: Iterable[str]) -> bool:
    """Check only a few texts that lack English stop words.

    Detecting the languages of the whole sample takes as long as counting 2 MB of text.
    """
    is_stop_word = frozenset(stop_words).__contains__
    doubtful = [
        text
        for text, words in zip(sample, map(str.split, map(str.lower, sample)))
        if sum(map(is_stop_word, words)) < _MIN_STOP_WORD_SHARE * len(words)
    ]
    rows = evenly_spaced_rows(len(doubtful), _N_DOUBTFUL_TEXTS)
    return detect_languages([doubtful[row] for row in rows]) == ["english"]


def _count(
    documents: Iterable[str],
    rules: Rules,
    phrases: list[NGram],
    ngram_range: tuple[int, int],
    n_jobs: int | None = None,
) -> Counts:
    counter = TermCounter(Lexicon(rules), cached_trie(tuple(phrases)), ngram_range)
    with background_threads(n_jobs) as defer:
        return counter.count(counter.lexicon.read(documents, defer), defer)


def _sum_partition(
    rules: Rules, phrases: list[NGram], ngram_range: tuple[int, int], partition: Any
) -> PartitionTotals:
    sample = make_language_sample()
    counts = _count(sample.read(iter_documents(partition)), rules, phrases, ngram_range)
    return PartitionTotals.from_counts(counts, sample.texts)


def _count_partition_pairs(
    rules: Rules, phrases: list[NGram], partition: Any
) -> PairCounts:
    corpus = TokenizedCorpus(iter_documents(partition), rules, is_partition=True)
    return corpus.count_pairs(phrases)
